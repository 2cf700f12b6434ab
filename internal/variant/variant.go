// Package variant lets another extension type put its own face on the same engine.
package variant

import (
	"github.com/readiness/readiness/internal/grpcserver"
	"github.com/readiness/readiness/internal/httpserver"
	"github.com/readiness/readiness/internal/tracker"
)

// Option is given the engine's tracker as it is built, and edits the engine's Face.
type Option func(t *tracker.Tracker, face *Face)

// Face is what may differ between extension types.
type Face struct {
	// Routes are added to the HTTP server.
	Routes map[string]httpserver.Route
	// Services is what the gRPC server answers from.
	Services grpcserver.Services
	// DeliveryToHost includes delivery problems in the status that is reported to the host.
	DeliveryToHost bool
}
