package fsm_test

import (
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/component/componenttest"

	"github.com/readiness/readiness/fsm"
)

func Example() {
	machines := fsm.New(func(id *componentstatus.InstanceID, event *componentstatus.Event) {
		fmt.Println(id.ComponentID(), event.Status())
	})
	id := componentstatus.NewInstanceID(component.MustNewID("kafka"), component.KindReceiver)
	host := machines.Host(id, componenttest.NewNopHost())

	componentstatus.ReportStatus(host, componentstatus.NewEvent(componentstatus.StatusStarting))
	componentstatus.ReportStatus(host, componentstatus.NewRecoverableErrorEvent(errors.New("first try")))
	componentstatus.ReportStatus(host, componentstatus.NewRecoverableErrorEvent(errors.New("second try"))) // a repeat
	componentstatus.ReportStatus(host, componentstatus.NewEvent(componentstatus.StatusStopped))            // invalid

	fmt.Println(machines.State(id).Latest().Err())
	// Output:
	// kafka StatusStarting
	// kafka StatusRecoverableError
	// second try
}
