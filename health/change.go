package health

import "time"

// Kind says what a Change is about, and so what its Source, From and To hold.
type Kind string

const (
	// KindStatus is a component or part moving between Statuses, of which StatusStopped removes it
	// and the errors are problems; or cloud-init moving between extended statuses.
	KindStatus Kind = "status"
	// KindProblem is any other problem moving between Clear and Raised.
	KindProblem Kind = "problem"
	// KindProbe is "probe:<name>" or "pipeline:<id>" moving between Pass and Fail.
	KindProbe Kind = "probe"
	// KindHealth is the collector moving between States.
	KindHealth Kind = "health"
)

// The From and To of problem and probe changes.
const (
	Clear  = "clear"
	Raised = "raised"
	Pass   = "pass"
	Fail   = "fail"
)

// Change is one step from a Snapshot to a later one. Newer messages, attributes and Fails are not
// changes: they need a new Snapshot.
type Change struct {
	// Seq counts up by one within an epoch.
	Seq       uint64    `json:"seq"`
	Time      time.Time `json:"time"`
	Kind      Kind      `json:"kind"`
	Source    string    `json:"source"`
	Pipelines []string  `json:"pipelines"`
	// From is empty when the source is new.
	From string `json:"from"`
	To   string `json:"to"`
	// Reason and Message describe the problem, or for a probe or the health its oldest cause.
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
}

// Event is what a subscriber receives. Exactly one of Snapshot and Change is set.
type Event struct {
	Snapshot *Snapshot
	Change   *Change
	// Missed marks a Snapshot that stands in for changes which the subscriber was too slow to get.
	Missed bool
}
