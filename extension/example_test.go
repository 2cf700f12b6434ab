package extension_test

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/extension/extensiontest"

	"github.com/readiness/readiness/extension"
)

type exampleHost map[component.ID]component.Component

func (h exampleHost) GetExtensions() map[component.ID]component.Component { return h }

// startCollector does what a collector would, for a readiness extension and one other.
func startCollector() (host component.Host, other component.ID, shutdown func()) {
	settings := extensiontest.NewNopSettings(component.MustNewType("readiness"))
	readiness, other := extension.New(settings, extension.NewDefaultConfig()), component.MustNewID("vendor")
	for _, status := range []componentstatus.Status{componentstatus.StatusStarting, componentstatus.StatusOK} {
		readiness.Changed(componentstatus.NewInstanceID(other, component.KindExtension), componentstatus.NewEvent(status))
	}
	_ = readiness.Ready()
	return exampleHost{settings.ID: readiness}, other, func() { _ = readiness.Shutdown(context.Background()) }
}

func ExampleClient_Subscribe() {
	host, _, shutdown := startCollector()

	client, err := extension.Find(host)
	if err != nil {
		panic(err)
	}
	for event := range client.Subscribe(context.Background()) {
		if event.Snapshot != nil {
			fmt.Println("now:", event.Snapshot.Health)
			shutdown()
		} else {
			fmt.Println(event.Change.Source, event.Change.From, "->", event.Change.To)
		}
	}
	// Output:
	// now: ok
	// probe:ready pass -> fail
	// collector ok -> stopping
}

func ExampleClient_PartHost() {
	host, myID, shutdown := startCollector()
	defer shutdown()

	client, err := extension.Find(host)
	if err != nil {
		panic(err)
	}
	licence, err := client.PartHost(component.KindExtension, myID, "licence")
	if err != nil {
		panic(err)
	}
	componentstatus.ReportStatus(licence, componentstatus.NewPermanentErrorEvent(errors.New("it has expired")))

	problem := client.Snapshot().Problems[0]
	fmt.Println(problem.Source, problem.Reason, problem.Message, problem.Fails)
	// Output: extension:vendor#licence permanent_error it has expired [ready]
}
