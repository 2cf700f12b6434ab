// Package httpserver serves the tracker's verdict over HTTP.
package httpserver

import (
	"context"
	"errors"
	"net/http"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.uber.org/zap"

	"github.com/readiness/readiness/internal/listen"
	"github.com/readiness/readiness/internal/streamlimit"
	"github.com/readiness/readiness/internal/tracker"
)

// stopGrace lets streams write their last changes. A client that is not reading gets no longer.
const stopGrace = 250 * time.Millisecond

// Settings are what a server needs.
type Settings struct {
	Config        confighttp.ServerConfig
	Telemetry     component.TelemetrySettings
	Extensions    map[component.ID]component.Component
	Tracker       *tracker.Tracker
	Streams       *streamlimit.Limit
	ExposeDetails bool
	// Page serves /statusz.
	Page http.Handler
	// Routes, by exact path, win over the server's own. That of the path "" takes what is left.
	Routes map[string]Route
}

// Route is a handler, and whether it stays open when auth is set.
type Route struct {
	Handler http.Handler
	Open    bool
}

// Start serves until the returned stop is called. Close the tracker first, to end the streams.
func Start(ctx context.Context, settings Settings) (stop func(context.Context), err error) {
	server, err := newServer(ctx, settings)
	if err != nil {
		return nil, err
	}
	listener, err := listen.Open(ctx, settings.Config.NetAddr, settings.Config.ToListener)
	if err != nil {
		return nil, err
	}
	logger := settings.Telemetry.Logger
	logger.Info("Serving probes over HTTP", zap.Stringer("endpoint", listener.Addr()), zap.Bool("expose_details", settings.ExposeDetails))

	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("The HTTP server has stopped, so its probes will fail", zap.Error(err))
		}
	}()
	return func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, stopGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close() // its only error is from closing the listener again
		}
		<-done
	}, nil
}

// newServer puts confighttp's chain around the routes, and a way past its auth for the open ones.
func newServer(ctx context.Context, settings Settings) (*http.Server, error) {
	routes, config := newRouter(settings), settings.Config
	server, err := config.ToServer(ctx, settings.Extensions, settings.Telemetry, routes)
	if err != nil {
		return nil, err
	}
	guarded := server.Handler

	// The chain costs more than a probe does, so open routes skip it unless it has work to do.
	var open http.Handler = routes
	if config.CORS.HasValue() || len(config.ResponseHeaders) > 0 || len(config.Middlewares) > 0 {
		config.Auth = configoptional.None[confighttp.AuthConfig]()
		unguarded, err := config.ToServer(ctx, settings.Extensions, settings.Telemetry, routes)
		if err != nil {
			return nil, err
		}
		open = unguarded.Handler
	}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if routes.find(r).Open {
			open.ServeHTTP(w, r)
		} else {
			guarded.ServeHTTP(w, r)
		}
	})
	return server, nil
}
