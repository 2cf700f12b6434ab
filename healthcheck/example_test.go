package healthcheck_test

import (
	"fmt"

	"go.opentelemetry.io/collector/confmap"

	"github.com/readiness/readiness/healthcheck"
)

// A v2 config needs no feature gate, and one that would make contrib panic fails validation.
func ExampleNewFactory() {
	factory := healthcheck.NewFactory()
	config := factory.CreateDefaultConfig()
	written := confmap.NewFromStringMap(map[string]any{"http::config::enabled": true, "http::config::path": "/status"})
	if err := written.Unmarshal(config); err != nil {
		panic(err)
	}
	fmt.Println(factory.Type())
	fmt.Println(confmap.Validate(config))
	// Output:
	// health_check
	// http::config::path "/status" collides with http::status::path "/status": give each its own path
}
