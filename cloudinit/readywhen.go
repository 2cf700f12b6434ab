package cloudinit

import (
	"fmt"

	"github.com/readiness/readiness/health"
)

// ReadyWhen is what cloud-init must achieve for a machine to count as ready.
// A cloud-init that is disabled or not installed counts as done.
type ReadyWhen string

// The values of ReadyWhen.
const (
	// Succeeded wants cloud-init done without errors. Warnings are allowed.
	Succeeded ReadyWhen = "succeeded"
	// Clean wants it done without errors or warnings.
	Clean ReadyWhen = "clean"
	// Finished wants it done, even with errors.
	Finished ReadyWhen = "finished"
	// Always passes whatever the state of cloud-init.
	Always ReadyWhen = "always"
)

// Outcome is how a verdict stands against a ReadyWhen.
type Outcome int

// The values of Outcome.
const (
	// Waiting means that cloud-init has not ended, or that its state is unknown.
	Waiting Outcome = iota
	// Passed means that the machine is ready.
	Passed
	// Failed means that cloud-init has ended and will not pass.
	Failed
)

// String returns "waiting", "passed" or "failed".
func (o Outcome) String() string {
	switch o {
	case Passed:
		return "passed"
	case Failed:
		return "failed"
	default:
		return "waiting"
	}
}

// Validate returns an error that names the allowed values, unless w is one.
func (w ReadyWhen) Validate() error {
	switch w {
	case Succeeded, Clean, Finished, Always:
		return nil
	default:
		return fmt.Errorf("%q is not one of %s, %s, %s or %s", string(w), Succeeded, Clean, Finished, Always)
	}
}

// Judge says how verdict stands against w. An error is Waiting until
// cloud-init ends, because it goes on changing the machine. A w that is not
// valid never passes.
func (w ReadyWhen) Judge(verdict health.CloudInit) Outcome {
	switch {
	case w == Always:
		return Passed
	case !verdict.Running.Ended():
		return Waiting
	case w == Finished,
		w == Clean && verdict.Condition == health.ConditionHealthy,
		w == Succeeded && (verdict.Condition == health.ConditionHealthy || verdict.Condition == health.ConditionDegraded):
		return Passed
	default:
		return Failed
	}
}
