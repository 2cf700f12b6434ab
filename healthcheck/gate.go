package healthcheck

import (
	"errors"

	"go.opentelemetry.io/collector/featuregate"
)

// gateID is contrib's feature gate. A collector refuses to start if its command line names an unknown one.
const gateID = "extension.healthcheck.useComponentStatus"

// Contrib's registration panics if it comes second, so this one must stay in this package. Go initializes
// the first package by import path whose imports are done, whatever the order of import statements.
// Contrib's gate needs only component and featuregate, as we do too, and its path sorts before ours.
func init() {
	_, err := featuregate.GlobalRegistry().Register(gateID, featuregate.StageAlpha,
		featuregate.WithRegisterDescription("Makes health_check answer in the v2 format, whatever its config"))
	if err != nil && !errors.Is(err, featuregate.ErrAlreadyRegistered) {
		panic(err)
	}
}

// gateEnabled looks the gate up by id, since it may be contrib's.
func gateEnabled() (enabled bool) {
	featuregate.GlobalRegistry().VisitAll(func(gate *featuregate.Gate) {
		enabled = enabled || gate.ID() == gateID && gate.IsEnabled()
	})
	return enabled
}
