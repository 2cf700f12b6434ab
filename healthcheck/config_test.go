package healthcheck

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.opentelemetry.io/collector/featuregate"

	"github.com/readiness/readiness/extension"
	"github.com/readiness/readiness/health"
)

func confOf(tb testing.TB, yaml string) *confmap.Conf {
	tb.Helper()
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(yaml))
	require.NoError(tb, err)
	conf, err := retrieved.AsConf()
	require.NoError(tb, err)
	return conf
}

func load(conf *confmap.Conf) (*Config, error) {
	config := createDefaultConfig().(*Config)
	if err := conf.Unmarshal(config); err != nil {
		return nil, err
	}
	return config, confmap.Validate(config)
}

func configOf(tb testing.TB, yaml string) *Config {
	tb.Helper()
	config, err := load(confOf(tb, yaml))
	require.NoError(tb, err)
	return config
}

func enableGate(t *testing.T) {
	require.NoError(t, featuregate.GlobalRegistry().Set(gateID, true))
	t.Cleanup(func() { require.NoError(t, featuregate.GlobalRegistry().Set(gateID, false)) })
}

func TestTestdataReachesTheEngine(t *testing.T) {
	require.NoError(t, componenttest.CheckConfigStruct(createDefaultConfig()))
	file, err := confmaptest.LoadConf("testdata/config.yaml")
	require.NoError(t, err)
	engineOf := func(id string) *extension.Config {
		conf, err := file.Sub(id)
		require.NoError(t, err)
		config, err := load(conf)
		require.NoError(t, err)
		return config.engineConfig()
	}

	closed := extension.NewDefaultConfig()
	closed.ExposeDetails = new(false)
	assert.Equal(t, closed, engineOf("health_check"), "details are hidden, even on loopback")
	assert.Equal(t, "0.0.0.0:13133", engineOf("health_check/legacy").HTTP.NetAddr.Endpoint)

	v2 := engineOf("health_check/v2")
	assert.Equal(t, "0.0.0.0:8080", v2.HTTP.NetAddr.Endpoint)
	assert.Equal(t, "localhost:13132", v2.GRPC.Get().NetAddr.Endpoint)

	ours := engineOf("health_check/readiness")
	assert.True(t, *ours.ExposeDetails)
	assert.Equal(t, 5*time.Second, ours.DrainDelay)
	assert.Equal(t, "/host", ours.CloudInit.Get().RootPath)
	assert.Equal(t, extension.DeliveryConfig{Enabled: true, Interval: 2 * time.Second, StallAfter: 30 * time.Second, QueueThreshold: 0.9}, ours.Delivery)
	assert.Equal(t, []extension.Rule{{Reasons: []health.Reason{health.ReasonQueueFull}}}, ours.Probes.Ready.FailOn)
}

func TestAnEmptyDeliveryBlockIsWritten(t *testing.T) {
	assert.Nil(t, configOf(t, "path: /").Delivery)
	for _, yaml := range []string{"delivery:", "delivery: {}"} {
		assert.Equal(t, &extension.NewDefaultConfig().Delivery, configOf(t, yaml).Delivery, yaml)
	}
}

func TestWhatEachConfigServes(t *testing.T) {
	legacy, status := []mount{{legacyRoute, "path", "/"}}, []mount{{statusRoute, "http::status::path", "/status"}}
	for _, test := range []struct {
		yaml          string
		plain, byGate []mount
	}{
		{"{}", legacy, []mount{{statusRoute, "path", "/"}}},
		{"http:", status, status},
		{"{use_v2: true, http: {}}", status, status},
		{"{use_v2: true, grpc: {}}", nil, nil},
		{"grpc:", legacy, nil},
	} {
		t.Run(test.yaml, func(t *testing.T) {
			check := func(want []mount) {
				config := configOf(t, test.yaml)
				if want == nil {
					assert.Empty(t, config.engineConfig().HTTP.NetAddr.Endpoint)
				} else {
					assert.Equal(t, want, config.servedHTTP().mounts)
				}
			}
			check(test.plain)
			enableGate(t)
			check(test.byGate)
		})
	}
}

func TestBadConfigsNameTheCause(t *testing.T) {
	for yaml, want := range map[string]string{
		"path: health":                     `path is "health": start it with a slash`,
		`path: ""`:                         `path is "": start it with a slash`,
		"path: /a b":                       "without spaces or braces",
		`path: "/a{"`:                      "without spaces or braces",
		`endpoint: ""`:                     "endpoint is empty",
		"endpoint: fd00::1:13133":          "needs brackets",
		`http: {endpoint: ""}`:             "http::endpoint is empty",
		`grpc: {endpoint: ""}`:             "grpc: endpoint is empty",
		"use_v2: true":                     "write an http block, a grpc block or both",
		"http: {status: {path: status}}":   `http::status::path is "status"`,
		"grpc: {endpoint: ':13133'}":       "is the HTTP endpoint too",
		"drain_delay: 5":                   "needs a unit",
		"delivery: {queue_threshold: 2}":   "queue_threshold is 2",
		"delivery: {stall: 2s}":            "invalid keys: stall",
		"cloud_init: {root_path: ''}":      "root_path is empty",
		"probes: {live: {fail_on: [{}]}}":  "reasons is empty",
		"pth: /":                           "invalid keys: pth",
		"http: {stats: {}}":                "invalid keys: stats",
		"component_health: {include: yes}": "invalid keys: include",

		"http: {config: {enabled: true, path: /status}}": "collides with http::status::path",
	} {
		_, err := load(confOf(t, yaml))
		assert.ErrorContains(t, err, want, yaml)
	}
}

func TestKeysThatDoLessThanTheySeemAreWarnedOf(t *testing.T) {
	for yaml, want := range map[string]string{
		"check_collector_pipeline: {enabled: true}":          "write a delivery block",
		"component_health: {include_permanent_errors: true}": "component_health does nothing",
		"auth: {authenticator: basicauth}":                   "auth does not guard path",
		"{http: {}, response_body: {healthy: up}}":           "response_body does nothing",
		"{http: {}, endpoint: '0.0.0.0:13133'}":              "top-level endpoint and path are not served",
		"cloud_init:":                                        "readiness probe at /readyz",
		"cloud_init: {hold_start: true}":                     "liveness probe at /livez",
	} {
		if warnings := configOf(t, yaml).warnings(); assert.Len(t, warnings, 1, yaml) {
			assert.Contains(t, warnings[0], want)
		}
	}
	for _, yaml := range []string{"{}", "{endpoint: '0.0.0.0:13133', path: /}", "{use_v2: true, http: {}, grpc: {}, component_health: {}}"} {
		assert.Empty(t, configOf(t, yaml).warnings(), yaml)
	}
}
