package colconfig

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/confmap"
)

type metricsConfig struct {
	Level   string `mapstructure:"level"`
	Readers []struct {
		Pull *struct {
			Exporter struct {
				Prometheus *struct {
					Host string `mapstructure:"host"`
					Port int    `mapstructure:"port"`
				} `mapstructure:"prometheus"`
			} `mapstructure:"exporter"`
		} `mapstructure:"pull"`
	} `mapstructure:"readers"`
}

// MetricsURL returns where the collector serves its own metrics, or why it does not.
func MetricsURL(conf *confmap.Conf) (string, error) {
	var metrics metricsConfig
	if err := decode(conf, "service::telemetry::metrics", &metrics); err != nil {
		return "", fmt.Errorf("service::telemetry::metrics is not understood, so set delivery::metrics_url: %w", err)
	}
	if strings.EqualFold(metrics.Level, "none") {
		return "", errors.New("the collector's own metrics are off: set service::telemetry::metrics::level to basic or higher")
	}
	for _, reader := range metrics.Readers {
		if reader.Pull == nil || reader.Pull.Exporter.Prometheus == nil || reader.Pull.Exporter.Prometheus.Port == 0 {
			continue
		}
		served := reader.Pull.Exporter.Prometheus
		return "http://" + net.JoinHostPort(reachable(served.Host), strconv.Itoa(served.Port)) + "/metrics", nil
	}
	return "", errors.New("the collector's own metrics are not served: " +
		"add a pull reader with a prometheus exporter and a fixed port to service::telemetry::metrics::readers")
}

// reachable turns the host that a server listens on into one that a client can dial.
func reachable(host string) string {
	host = strings.Trim(host, "[]")
	if ip := net.ParseIP(host); host == "" || ip.IsUnspecified() {
		return "127.0.0.1" // Go's wildcard listeners take IPv4 even on "::", and IPv6 loopback may be off
	}
	return strings.Replace(host, "%", "%25", 1) // an IPv6 zone, as URLs write it
}
