// Package grpcserver serves the tracker's verdict as grpc.health.v1.Health.
package grpcserver

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configauth"
	"go.opentelemetry.io/collector/config/configgrpc"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/readiness/readiness/internal/listen"
	"github.com/readiness/readiness/internal/streamlimit"
)

// stopGrace lets streams send their last status. A client that is not reading gets no longer.
const stopGrace = 250 * time.Millisecond

// Settings are what a server needs.
type Settings struct {
	Config     configgrpc.ServerConfig
	Telemetry  component.TelemetrySettings
	Extensions map[component.ID]component.Component
	Services   Services
	Streams    *streamlimit.Limit
}

// Start serves until the returned stop is called.
func Start(ctx context.Context, settings Settings) (stop func(context.Context), err error) {
	config := settings.Config
	service := &healthService{services: settings.Services, streams: settings.Streams, stopping: make(chan struct{})}
	if auth := config.Auth.Get(); auth != nil {
		// configgrpc would guard every call, and a kubelet cannot authenticate.
		if service.authenticator, err = auth.GetServerAuthenticator(ctx, settings.Extensions); err != nil {
			return nil, err
		}
		config.Auth = configoptional.None[configauth.Config]()
	}
	server, err := config.ToServer(ctx, settings.Extensions, settings.Telemetry)
	if err != nil {
		return nil, err
	}
	healthpb.RegisterHealthServer(server, service)
	opened, err := listen.Open(ctx, config.NetAddr, config.NetAddr.Listen)
	if err != nil {
		server.Stop()
		return nil, err
	}
	listener := newClosingListener(opened)
	logger := settings.Telemetry.Logger
	logger.Info("Serving health over gRPC", zap.Stringer("endpoint", listener.Addr()))

	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(listener); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
			logger.Error("The gRPC server has stopped, so its probes will fail", zap.Error(err))
		}
	}()
	return func(ctx context.Context) {
		close(service.stopping)
		ctx, cancel := context.WithTimeout(ctx, stopGrace)
		defer cancel()
		defer context.AfterFunc(ctx, listener.closeConnections)()
		server.GracefulStop()
		<-done
	}, nil
}
