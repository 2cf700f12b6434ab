package colconfig

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func confOf(t *testing.T, yaml string) *confmap.Conf {
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
	require.NoError(t, err)
	conf, err := retrieved.AsConf()
	require.NoError(t, err)
	return conf
}

func TestMetricsURL(t *testing.T) {
	pull := func(host string) string {
		return `{level: Basic, readers: [{periodic: {interval: 5}, pull: null}, {pull: {exporter: {prometheus: {host: "` + host + `", port: 9}}}}]}`
	}
	for metrics, want := range map[string]string{
		pull("localhost"):                    "http://localhost:9/metrics",
		pull("0.0.0.0"):                      "http://127.0.0.1:9/metrics",
		pull(""):                             "http://127.0.0.1:9/metrics",
		pull("[::]"):                         "http://127.0.0.1:9/metrics",
		pull("::1"):                          "http://[::1]:9/metrics",
		pull("[fe80::1%eth0]"):               "http://[fe80::1%25eth0]:9/metrics",
		"{level: None}":                      "metrics are off",
		"{readers: [{periodic: {}}]}":        "add a pull reader",
		"{readers: [{pull: {exporter: 7}}]}": "set delivery::metrics_url",
	} {
		got, err := MetricsURL(confOf(t, "service: {telemetry: {metrics: "+metrics+"}}"))
		if err != nil {
			got = err.Error()
		}
		assert.Contains(t, got, want)
	}
}

func TestPipelinesKeepTheirOrder(t *testing.T) {
	pipelines, err := Pipelines(confOf(t, "service: {pipelines: {logs/a.b: {receivers: [otlp], processors: [z, a], exporters: [debug]}}}"))
	require.NoError(t, err)
	assert.Equal(t, map[string]Pipeline{"logs/a.b": {[]string{"otlp"}, []string{"z", "a"}, []string{"debug"}}}, pipelines)
}
