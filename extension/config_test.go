package extension

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/health"
)

func load(yaml string) (*Config, error) {
	retrieved, err := confmap.NewRetrievedFromYAML([]byte("{" + yaml + "}"))
	if err != nil {
		return nil, err
	}
	conf, err := retrieved.AsConf()
	if err != nil {
		return nil, err
	}
	config := NewDefaultConfig()
	if err := conf.Unmarshal(config); err != nil {
		return nil, err
	}
	return config, confmap.Validate(config)
}

func mustLoad(t *testing.T, yaml string) *Config {
	config, err := load(yaml)
	require.NoError(t, err)
	return config
}

func TestEveryKeyIsRead(t *testing.T) {
	file, err := confmaptest.LoadConf("../testdata/config.yaml")
	require.NoError(t, err)
	conf, err := file.Sub("readiness/all")
	require.NoError(t, err)
	got := NewDefaultConfig()
	require.NoError(t, conf.Unmarshal(got))
	require.NoError(t, confmap.Validate(got))

	want := NewDefaultConfig()
	want.HTTP.NetAddr.Endpoint, want.ExposeDetails, want.DrainDelay = "0.0.0.0:8080", new(true), 15*time.Second
	want.GRPC.GetOrInsertDefault()
	want.CloudInit = configoptional.Some(CloudInitConfig{RootPath: "/hostfs", ReadyWhen: cloudinit.Clean, Timeout: 10 * time.Minute, HoldStart: true})
	want.Delivery = DeliveryConfig{Enabled: true, MetricsURL: "http://localhost:9999/metrics", Interval: 5 * time.Second, StallAfter: time.Minute, QueueThreshold: 0.5}
	want.Probes.Ready.FailOn = []Rule{{
		Reasons: []health.Reason{health.ReasonQueueFull}, Sources: []string{"exporter:*"}, Pipelines: []string{"traces"},
		For: 30 * time.Second, ClearAfter: 10 * time.Second,
	}}
	want.Probes.Live.FailOn = []Rule{{Reasons: []health.Reason{health.ReasonStuck}}}
	assert.Equal(t, want, got)
	assert.Equal(t, "localhost:13132", got.GRPC.Get().NetAddr.Endpoint)
}

func TestOptionalBlocksAreOnOnlyWhenWritten(t *testing.T) {
	for yaml, want := range map[string]bool{"": false, "cloud_init: ": true, "cloud_init: {}": true, "cloud_init: {enabled: false, timeout: 1m}": false} {
		config := mustLoad(t, yaml)
		assert.Equal(t, want, config.CloudInit.HasValue(), yaml)
		assert.False(t, config.GRPC.HasValue())
	}
}

func TestOnlyAWrittenListReplacesTheDefaultRule(t *testing.T) {
	assert.Empty(t, mustLoad(t, "probes: {ready: {fail_on: []}}").Probes.Ready.FailOn)
	for _, yaml := range []string{"probes: ", "probes: {ready: }", "probes: {live: {fail_on: []}}", "delivery: "} {
		config := mustLoad(t, yaml)
		assert.Equal(t, NewDefaultConfig().Probes.Ready, config.Probes.Ready, yaml)
		assert.Equal(t, NewDefaultConfig().Delivery, config.Delivery, yaml)
	}
}

func TestBadConfigNamesTheKeyAndWhatIsAllowed(t *testing.T) {
	for yaml, want := range map[string]string{
		"cloud_init: {ready_when: done}":                             `ready_when.*"done" is not one of succeeded, clean, finished or always`,
		"cloud_init: {root_path: ''}":                                "cloud_init.*root_path is empty",
		"cloud_init: {timeout: 300}":                                 "timeout is 300ns.*as in 300s",
		"cloud_init: {timeuot: 1s}":                                  "timeuot",
		"drain_delay: -1s":                                           "drain_delay is -1s: use 0s or more",
		"delivery: {interval: 0s}":                                   "delivery.*interval is 0s",
		"delivery: {stall_after: 0s}":                                "stall_after is 0s",
		"delivery: {queue_threshold: 90}":                            "queue_threshold is 90.*such as 0.9",
		"delivery: {queue_threshold: .nan}":                          "queue_threshold is NaN",
		"delivery: {metrics_url: 'localhost:8888'}":                  "metrics_url is not an http or https URL",
		"probes: {live: {fail_on: [{reasons: [dead]}]}}":             `live::fail_on::0.*"dead" is not one of recoverable_error, .*delivery_unknown`,
		"probes: {ready: {fail_on: [{for: 1s}]}}":                    "reasons is empty",
		"probes: {ready: {fail_on: [{reasons: [stuck], for: -1s}]}}": "for is -1s",
		"endpoint: 'fd00::7:13133'":                                  `\[fd00::7\]:13133`,
		"grpc: {endpoint: ''}":                                       "grpc: endpoint is empty",
		"grpc: {endpoint: ':13133'}":                                 "is the HTTP endpoint too",
	} {
		_, err := load(yaml)
		require.Error(t, err, yaml)
		assert.Regexp(t, "(?s)"+want, err.Error())
	}
}

func TestDetailsAreExposedByDefaultOnlyWhereThatIsSafe(t *testing.T) {
	for yaml, want := range map[string]bool{
		"": true, "expose_details: ~": true, "expose_details: false": false,
		"endpoint: /run/a.sock, transport: unix": true,
		"endpoint: ':1'":                         false, "endpoint: ':1', expose_details: true": true,
		"endpoint: ':1', auth: {authenticator: oidc}": true,
	} {
		assert.Equal(t, want, (&Extension{config: mustLoad(t, yaml)}).exposesDetails(), yaml)
	}
}
