package extension

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/config/configgrpc"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configoptional"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/listen"
)

// Config is the extension's configuration. Start from NewDefaultConfig.
type Config struct {
	// HTTP is the server of the probes and the status. An empty endpoint turns it off.
	HTTP confighttp.ServerConfig `mapstructure:",squash"`
	// ExposeDetails serves more than the probes. If nil, it is true on loopback, on a unix socket or
	// with auth, and otherwise false, because error text can hold secrets.
	ExposeDetails *bool `mapstructure:"expose_details"`
	// DrainDelay is how long the collector is unready before its receivers stop.
	DrainDelay time.Duration `mapstructure:"drain_delay"`
	// GRPC is the server of grpc.health.v1.Health.
	GRPC      configoptional.Optional[configgrpc.ServerConfig] `mapstructure:"grpc"`
	CloudInit configoptional.Optional[CloudInitConfig]         `mapstructure:"cloud_init"`
	Delivery  DeliveryConfig                                   `mapstructure:"delivery"`
	Probes    ProbesConfig                                     `mapstructure:"probes"`

	_ struct{} // keys may be added, so literals must name their fields
}

// CloudInitConfig says where cloud-init is, and what is asked of it.
type CloudInitConfig struct {
	// RootPath is where the host's root is mounted.
	RootPath  string              `mapstructure:"root_path"`
	ReadyWhen cloudinit.ReadyWhen `mapstructure:"ready_when"`
	// Timeout is how long cloud-init may be awaited before that is a problem. Zero means for ever.
	Timeout time.Duration `mapstructure:"timeout"`
	// HoldStart keeps the pipelines from starting until ReadyWhen holds, at the process's first start.
	HoldStart bool `mapstructure:"hold_start"`

	_ struct{}
}

// DeliveryConfig says how the collector's own metrics are watched for data that is not getting through.
type DeliveryConfig struct {
	Enabled bool `mapstructure:"enabled"`
	// MetricsURL overrides the Prometheus endpoint found in the collector's config.
	MetricsURL string        `mapstructure:"metrics_url"`
	Interval   time.Duration `mapstructure:"interval"`
	// StallAfter is how long an exporter may go without success while it has requests in flight.
	StallAfter time.Duration `mapstructure:"stall_after"`
	// QueueThreshold is the share of a sending queue from which it counts as full.
	QueueThreshold float64 `mapstructure:"queue_threshold"`

	_ struct{}
}

// ProbesConfig holds the rules of the probes that have any.
type ProbesConfig struct {
	Ready ProbeConfig `mapstructure:"ready"`
	Live  ProbeConfig `mapstructure:"live"`

	_ struct{}
}

// ProbeConfig holds one probe's rules.
type ProbeConfig struct {
	FailOn []Rule `mapstructure:"fail_on"`

	_ struct{}
}

// Rule says which problems fail a probe.
type Rule struct {
	Reasons []health.Reason `mapstructure:"reasons"`
	// Sources and Pipelines are patterns in which * stands for anything. Empty means all.
	Sources   []string `mapstructure:"sources"`
	Pipelines []string `mapstructure:"pipelines"`
	// For is how long the problem must have lasted.
	For time.Duration `mapstructure:"for"`
	// ClearAfter is how long the probe goes on failing once the problem is gone.
	ClearAfter time.Duration `mapstructure:"clear_after"`

	_ struct{}
}

// NewDefaultConfig returns the configuration that applies when no key is written.
func NewDefaultConfig() *Config {
	httpServer := confighttp.NewDefaultServerConfig()
	httpServer.NetAddr.Endpoint = "localhost:13133"
	grpcServer := configgrpc.NewDefaultServerConfig()
	grpcServer.NetAddr.Endpoint = "localhost:13132"
	return &Config{
		HTTP:      httpServer,
		GRPC:      configoptional.Default(grpcServer),
		CloudInit: configoptional.Default(CloudInitConfig{RootPath: "/", ReadyWhen: cloudinit.Succeeded}),
		Delivery:  DeliveryConfig{Enabled: true, Interval: 2 * time.Second, StallAfter: 10 * time.Second, QueueThreshold: 0.9},
		Probes:    ProbesConfig{Ready: ProbeConfig{FailOn: []Rule{{Reasons: []health.Reason{health.ReasonPermanentError}}}}},
	}
}

// Validate checks the keys at this level. confmap.Validate checks the blocks below it too.
func (c *Config) Validate() error {
	errs := []error{notNegative("drain_delay", c.DrainDelay)}
	if c.HTTP.NetAddr.Endpoint != "" {
		errs = append(errs, listen.Validate(c.HTTP.NetAddr))
	}
	if server := c.GRPC.Get(); server != nil {
		if err := listen.Validate(server.NetAddr); err != nil {
			errs = append(errs, fmt.Errorf("grpc: %w", err))
		} else if listen.Collide(server.NetAddr, c.HTTP.NetAddr) {
			errs = append(errs, fmt.Errorf("grpc: endpoint %q is the HTTP endpoint too: give each its own", server.NetAddr.Endpoint))
		}
	}
	return errors.Join(errs...)
}

// Validate checks the keys at this level.
func (c CloudInitConfig) Validate() error {
	if c.RootPath == "" {
		return errors.New(`root_path is empty: use "/", or the folder where the host's root is mounted`)
	}
	return notNegative("timeout", c.Timeout)
}

// Validate checks the keys at this level.
func (c DeliveryConfig) Validate() error {
	errs := []error{positive("interval", c.Interval), positive("stall_after", c.StallAfter)}
	if inRange := c.QueueThreshold > 0 && c.QueueThreshold <= 1; !inRange {
		errs = append(errs, fmt.Errorf("queue_threshold is %v: use a share above 0 and up to 1, such as 0.9", c.QueueThreshold))
	}
	if c.MetricsURL != "" {
		// The value is not quoted back, since it may hold a password.
		if parsed, err := url.Parse(c.MetricsURL); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			errs = append(errs, errors.New("metrics_url is not an http or https URL, such as http://localhost:8888/metrics"))
		}
	}
	return errors.Join(errs...)
}

// Validate checks the rule.
func (r Rule) Validate() error {
	errs := []error{notNegative("for", r.For), notNegative("clear_after", r.ClearAfter)}
	if len(r.Reasons) == 0 {
		errs = append(errs, fmt.Errorf("reasons is empty: list some of %s", allReasons()))
	}
	for _, reason := range r.Reasons {
		if !slices.Contains(health.Reasons(), reason) {
			errs = append(errs, fmt.Errorf("reasons: %q is not one of %s", reason, allReasons()))
		}
	}
	return errors.Join(errs...)
}

func allReasons() string {
	var names []string
	for _, reason := range health.Reasons() {
		names = append(names, string(reason))
	}
	return strings.Join(names, ", ")
}

func notNegative(key string, value time.Duration) error {
	if value < 0 {
		return fmt.Errorf("%s is %s: use 0s or more", key, value)
	}
	return hasUnit(key, value)
}

func positive(key string, value time.Duration) error {
	if value <= 0 {
		return fmt.Errorf("%s is %s: use a duration above zero, such as 5s", key, value)
	}
	return hasUnit(key, value)
}

// hasUnit catches "timeout: 300", which the collector reads as 300 nanoseconds.
func hasUnit(key string, value time.Duration) error {
	if value > 0 && value < time.Millisecond {
		return fmt.Errorf("%s is %s, which is under the least of 1ms: a duration needs a unit, as in %ds", key, value, value.Nanoseconds())
	}
	return nil
}
