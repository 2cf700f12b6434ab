package sharedcomponent_test

import (
	"context"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"

	"github.com/readiness/readiness/sharedcomponent"
)

type server struct{}

func (server) Start(context.Context, component.Host) error {
	fmt.Println("listening")
	return nil
}

func (server) Shutdown(context.Context) error {
	fmt.Println("closed")
	return nil
}

func Example() {
	servers := sharedcomponent.NewMap[string, server]()
	create := func() (server, error) { return server{}, nil }

	// A factory does this once for each signal, with the component's config for a key.
	traces, _ := servers.LoadOrStore("localhost:4317", create)
	logs, _ := servers.LoadOrStore("localhost:4317", create)

	// The collector does this.
	ctx, host := context.Background(), componenttest.NewNopHost()
	_, _ = traces.Start(ctx, host), logs.Start(ctx, host)
	_, _ = traces.Shutdown(ctx), logs.Shutdown(ctx)
	// Output:
	// listening
	// closed
}
