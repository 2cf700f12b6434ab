package extension

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confignet"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	noopmetric "go.opentelemetry.io/otel/metric/noop"
	nooptrace "go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/readiness/readiness/internal/colconfig"
	"github.com/readiness/readiness/internal/grpcserver"
	"github.com/readiness/readiness/internal/httpserver"
	"github.com/readiness/readiness/internal/listen"
	"github.com/readiness/readiness/internal/statuspage"
	"github.com/readiness/readiness/internal/streamlimit"
	"github.com/readiness/readiness/internal/wraphost"
)

var (
	_ extensioncapabilities.Dependent = (*Extension)(nil)
	_ extensionmiddleware.HTTPServer  = (*Extension)(nil)
	_ extensionmiddleware.GRPCServer  = (*Extension)(nil)
)

func (e *Extension) serve(ctx context.Context, host component.Host) error {
	if err := e.checkAddresses(); err != nil {
		return err
	}
	// Probes come every few seconds for ever, and would bury the collector's real telemetry.
	telemetry := e.settings.TelemetrySettings
	telemetry.TracerProvider, telemetry.MeterProvider = nooptrace.NewTracerProvider(), noopmetric.NewMeterProvider()
	extensions, streams := wraphost.GetExtensions(host), &streamlimit.Limit{}

	if e.config.HTTP.NetAddr.Endpoint != "" {
		stop, err := httpserver.Start(ctx, httpserver.Settings{
			Config: e.config.HTTP, Telemetry: telemetry, Extensions: extensions, Tracker: e.tracker, Streams: streams,
			ExposeDetails: e.exposesDetails(), Page: statuspage.New(e.pipelineLayout), Routes: e.face.Routes,
		})
		if err != nil {
			return err
		}
		e.stopOutputs = append(e.stopOutputs, stop)
	}
	if config := e.config.GRPC.Get(); config != nil {
		stop, err := grpcserver.Start(ctx, grpcserver.Settings{
			Config: *config, Telemetry: telemetry, Extensions: extensions, Services: e.face.Services, Streams: streams,
		})
		if err != nil {
			return fmt.Errorf("grpc: %w", err)
		}
		e.stopOutputs = append(e.stopOutputs, stop)
	}
	return nil
}

func (e *Extension) exposesDetails() bool {
	if e.config.ExposeDetails != nil {
		return *e.config.ExposeDetails
	}
	return e.config.HTTP.Auth.HasValue() || listen.IsLocal(e.config.HTTP.NetAddr)
}

func (e *Extension) pipelineLayout() map[string]colconfig.Pipeline {
	if layout := e.layout.Load(); layout != nil {
		return *layout
	}
	return nil
}

func (e *Extension) addresses() []confignet.AddrConfig {
	addresses := []confignet.AddrConfig{e.config.HTTP.NetAddr}
	if config := e.config.GRPC.Get(); config != nil {
		addresses = append(addresses, config.NetAddr)
	}
	return addresses
}

func (e *Extension) checkAddresses() error {
	for _, address := range e.addresses() {
		for _, peer := range e.peers {
			if slices.ContainsFunc(peer.addresses(), func(other confignet.AddrConfig) bool { return listen.Collide(address, other) }) {
				return fmt.Errorf("the extensions %s and %s both want %s: one is enough, so remove the other or give it another endpoint",
					e.settings.ID, peer.settings.ID, address.Endpoint)
			}
		}
		if listen.IsLoopback(address) && os.Getenv("KUBERNETES_SERVICE_HOST") != "" {
			e.settings.Logger.Warn(`This is a pod, and the kubelet cannot reach a loopback endpoint. Leave the host out, as in ":13133"`,
				zap.String("endpoint", address.Endpoint))
		}
	}
	return nil
}

// Dependencies has the servers' authenticators and middlewares start before them, and stop after.
func (e *Extension) Dependencies() []component.ID {
	var ids []component.ID
	middlewares := slices.Clone(e.config.HTTP.Middlewares)
	if auth := e.config.HTTP.Auth.Get(); auth != nil {
		ids = append(ids, auth.Config.AuthenticatorID)
	}
	if config := e.config.GRPC.Get(); config != nil {
		middlewares = append(middlewares, config.Middlewares...)
		if auth := config.Auth.Get(); auth != nil {
			ids = append(ids, auth.AuthenticatorID)
		}
	}
	for _, middleware := range middlewares {
		ids = append(ids, middleware.ID)
	}
	return slices.DeleteFunc(ids, func(id component.ID) bool { return id == e.settings.ID })
}

// GetHTTPHandler answers the bare probes on the port of a receiver that lists the extension among its middlewares.
func (e *Extension) GetHTTPHandler(context.Context) (extensionmiddleware.WrapHTTPHandlerFunc, error) {
	return func(_ context.Context, next http.Handler) (http.Handler, error) {
		return httpserver.Middleware(e.tracker, next), nil
	}, nil
}

// GetGRPCServerOptions does for gRPC Check what GetHTTPHandler does for HTTP.
func (e *Extension) GetGRPCServerOptions(context.Context) ([]grpc.ServerOption, error) {
	return []grpc.ServerOption{grpcserver.Middleware(grpcserver.Probes(e.tracker))}, nil
}
