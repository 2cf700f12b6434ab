package healthcheck

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configgrpc"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/confmap"

	"github.com/readiness/readiness/extension"
)

// Config has the keys of contrib's health_check, and the blocks of the readiness extension. Start from
// the factory's default.
type Config struct {
	// Server serves Path, unless HTTP is written.
	Server confighttp.ServerConfig `mapstructure:",squash"`
	// Path passes while the pipelines are up. If it ends in a slash, so does all below it.
	Path string `mapstructure:"path"`
	// ResponseBody replaces Path's JSON.
	ResponseBody *ResponseBodyConfig `mapstructure:"response_body"`
	// CheckCollectorPipeline is accepted and does nothing. Use Delivery.
	CheckCollectorPipeline *CheckCollectorPipelineConfig `mapstructure:"check_collector_pipeline"`

	// UseV2 serves only HTTP and GRPC, of which one must be written.
	UseV2           bool                                             `mapstructure:"use_v2"`
	HTTP            configoptional.Optional[HTTPConfig]              `mapstructure:"http"`
	GRPC            configoptional.Optional[configgrpc.ServerConfig] `mapstructure:"grpc"`
	ComponentHealth *ComponentHealthConfig                           `mapstructure:"component_health"`

	// ExposeDetails serves the readiness extension's status, events and page, besides its probes.
	ExposeDetails bool `mapstructure:"expose_details"`
	// DrainDelay is how long the collector is unready before its receivers stop.
	DrainDelay time.Duration                                      `mapstructure:"drain_delay"`
	CloudInit  configoptional.Optional[extension.CloudInitConfig] `mapstructure:"cloud_init"`
	// Delivery, unless nil, also makes delivery problems count as their components' recoverable errors.
	Delivery *extension.DeliveryConfig `mapstructure:"delivery"`
	Probes   extension.ProbesConfig    `mapstructure:"probes"`

	_ struct{} // keys may be added, so literals must name their fields
}

// ResponseBodyConfig holds the two bodies of the legacy path.
type ResponseBodyConfig struct {
	Healthy   string `mapstructure:"healthy"`
	Unhealthy string `mapstructure:"unhealthy"`

	_ struct{}
}

// CheckCollectorPipelineConfig holds keys that have no effect.
type CheckCollectorPipelineConfig struct {
	Enabled                  bool   `mapstructure:"enabled"`
	Interval                 string `mapstructure:"interval"`
	ExporterFailureThreshold int    `mapstructure:"exporter_failure_threshold"`

	_ struct{}
}

// HTTPConfig is the server of the v2 routes.
type HTTPConfig struct {
	Server confighttp.ServerConfig `mapstructure:",squash"`
	Status RouteConfig             `mapstructure:"status"`
	Config RouteConfig             `mapstructure:"config"`

	_ struct{}
}

// RouteConfig is one v2 route.
type RouteConfig struct {
	Enabled bool   `mapstructure:"enabled"`
	Path    string `mapstructure:"path"`
	// IncludeAttributes shows the attributes of status events. It matters only on the status route.
	IncludeAttributes bool `mapstructure:"include_attributes"`

	_ struct{}
}

// ComponentHealthConfig says which errors fail the v2 status and gRPC.
type ComponentHealthConfig struct {
	IncludePermanentErrors   bool `mapstructure:"include_permanent_errors"`
	IncludeRecoverableErrors bool `mapstructure:"include_recoverable_errors"`
	// RecoveryDuration is how long a recoverable error may last, from its first report, before it counts.
	RecoveryDuration time.Duration `mapstructure:"recovery_duration"`

	_ struct{}
}

func createDefaultConfig() component.Config {
	engine := extension.NewDefaultConfig()
	return &Config{
		Server: engine.HTTP,
		Path:   "/",
		HTTP: configoptional.Default(HTTPConfig{
			Server: extension.NewDefaultConfig().HTTP,
			Status: RouteConfig{Enabled: true, Path: "/status"},
			Config: RouteConfig{Path: "/config"},
		}),
		GRPC:      engine.GRPC,
		CloudInit: engine.CloudInit,
		Probes:    engine.Probes,
	}
}

// Unmarshal gives a delivery block its defaults if it is written, even empty. It cannot be a
// configoptional.Optional, which keeps the key "enabled" to itself.
func (c *Config) Unmarshal(conf *confmap.Conf) error {
	if !conf.IsSet("delivery") {
		return conf.Unmarshal(c)
	}
	defaults := &extension.NewDefaultConfig().Delivery
	c.Delivery = cmp.Or(c.Delivery, defaults)
	err := conf.Unmarshal(c)
	c.Delivery = cmp.Or(c.Delivery, defaults)
	return err
}

// Validate checks the keys at this level. confmap.Validate checks the blocks below it too.
func (c *Config) Validate() error {
	if c.UseV2 && !c.HTTP.HasValue() && !c.GRPC.HasValue() {
		return errors.New("use_v2 has nothing to serve: write an http block, a grpc block or both")
	}
	errs := []error{c.engineConfig().Validate()}
	if served := c.servedHTTP(); served != nil {
		if served.server.NetAddr.Endpoint == "" {
			errs = append(errs, fmt.Errorf("%sendpoint is empty: use host:port, such as localhost:13133", served.keyPrefix))
		}
		_, err := newMux(served.mounts, handlers{})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
