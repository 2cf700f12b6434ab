package healthcheck

import (
	"go.opentelemetry.io/collector/config/confighttp"

	"github.com/readiness/readiness/extension"
)

// servedHTTP is the one HTTP server that a config asks for.
type servedHTTP struct {
	server     confighttp.ServerConfig
	keyPrefix  string // where the server's keys are in the config
	mounts     []mount
	attributes bool
}

// servedHTTP returns nil if only gRPC is served.
func (c *Config) servedHTTP() *servedHTTP {
	if block := c.HTTP.Get(); block != nil {
		served := &servedHTTP{server: block.Server, keyPrefix: "http::", attributes: block.Status.IncludeAttributes}
		if block.Status.Enabled {
			served.mounts = append(served.mounts, mount{statusRoute, "http::status::path", block.Status.Path})
		}
		if block.Config.Enabled {
			served.mounts = append(served.mounts, mount{configRoute, "http::config::path", block.Config.Path})
		}
		return served
	}
	switch {
	case !c.UseV2 && !gateEnabled():
		return &servedHTTP{server: c.Server, mounts: []mount{{legacyRoute, "path", c.Path}}}
	case c.GRPC.HasValue():
		return nil
	default:
		return &servedHTTP{server: c.Server, mounts: []mount{{statusRoute, "path", c.Path}}}
	}
}

func (s *servedHTTP) has(wanted route) bool {
	if s == nil {
		return false
	}
	for _, m := range s.mounts {
		if m.route == wanted {
			return true
		}
	}
	return false
}

func (c *Config) engineConfig() *extension.Config {
	engine := extension.NewDefaultConfig()
	if served := c.servedHTTP(); served != nil {
		engine.HTTP = served.server
	} else {
		engine.HTTP.NetAddr.Endpoint = ""
	}
	if c.Delivery != nil {
		engine.Delivery = *c.Delivery
	}
	engine.ExposeDetails, engine.DrainDelay = new(c.ExposeDetails), c.DrainDelay
	engine.GRPC, engine.CloudInit, engine.Probes = c.GRPC, c.CloudInit, c.Probes
	return engine
}

// warnings names what is written, and does not do what it seems to.
func (c *Config) warnings() (warnings []string) {
	warn := func(applies bool, text string) {
		if applies {
			warnings = append(warnings, text)
		}
	}
	served, cloudInit := c.servedHTTP(), c.CloudInit.Get()
	legacy, defaults := served.has(legacyRoute), createDefaultConfig().(*Config)
	warn(c.CheckCollectorPipeline != nil,
		"check_collector_pipeline does nothing. To act on data that is not getting through, write a delivery block and a rule under probes")
	warn(legacy && c.ComponentHealth != nil && !c.GRPC.HasValue(),
		"component_health does nothing to path, which follows the lifecycle only. Probe /readyz, or write an http block")
	warn(legacy && c.Server.Auth.HasValue(),
		"auth does not guard path or the bare probes, since a kubelet cannot authenticate. It guards all else")
	warn(!legacy && c.ResponseBody != nil, "response_body does nothing in the v2 format")
	warn((served == nil || c.HTTP.HasValue()) && (c.Server.NetAddr != defaults.Server.NetAddr || c.Path != defaults.Path),
		"The top-level endpoint and path are not served in the v2 format. Set http::endpoint and http::status::path")
	warn(legacy && cloudInit != nil && !cloudInit.HoldStart,
		"cloud_init does nothing to path, which follows the lifecycle only. Point the readiness probe at /readyz")
	warn(cloudInit != nil && cloudInit.HoldStart,
		"hold_start fails path, the v2 status and the startup probe until cloud-init passes. Point the liveness probe at /livez")
	return warnings
}
