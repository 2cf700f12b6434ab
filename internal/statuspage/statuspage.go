// Package statuspage serves /statusz, the page for people.
package statuspage

import (
	"net/http"

	"github.com/readiness/readiness/internal/colconfig"
)

// New returns the page's handler. layout gives nil until the collector has shown its config.
func New(_ func() map[string]colconfig.Pipeline) http.Handler { return http.NotFoundHandler() }
