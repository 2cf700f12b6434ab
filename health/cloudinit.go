package health

import (
	"maps"
	"slices"
	"time"
)

// Running says how far cloud-init has got in this boot.
type Running string

// The values of Running.
const (
	CloudInitNotStarted Running = "not started"
	CloudInitRunning    Running = "running"
	CloudInitDone       Running = "done"
	CloudInitDisabled   Running = "disabled"
	CloudInitUnknown    Running = "unknown"
)

// Ended reports whether cloud-init has no more work to do in this boot.
func (r Running) Ended() bool {
	return r == CloudInitDone || r == CloudInitDisabled
}

// Condition says how well cloud-init has done so far. It is independent of
// Running: cloud-init carries on after an error.
type Condition string

// The values of Condition.
const (
	ConditionHealthy  Condition = "healthy"
	ConditionDegraded Condition = "degraded"
	ConditionError    Condition = "error"
	ConditionUnknown  Condition = "unknown"
)

// StageName is one of cloud-init's boot stages, named as in its status file.
type StageName string

// The boot stages, in order.
const (
	StageLocal   StageName = "init-local"
	StageNetwork StageName = "init"
	StageConfig  StageName = "modules-config"
	StageFinal   StageName = "modules-final"
)

// CloudInit is the verdict on cloud-init. Its JSON form has the keys of
// "cloud-init status --format json", plus running, condition and systemd.
type CloudInit struct {
	Running   Running
	Condition Condition
	// ExtendedStatus is Running and Condition in cloud-init's own words, such
	// as "degraded done" or "error - running".
	ExtendedStatus string
	// BootStatusCode says what enabled or disabled cloud-init, such as
	// "enabled-by-generator", or is "not-installed".
	BootStatusCode string
	// Stage is the stage in progress. It is empty between stages too.
	Stage StageName
	// Datasource is the short name, such as "ec2". It is empty until one is found.
	Datasource string
	// Detail is the datasource in full, or else what is known of the state.
	// When the state is unknown, it names the path and the cause.
	Detail string
	// Errors holds every stage's errors, and any crash, without repeats.
	Errors []string
	// RecoverableErrors holds the warnings by log level, without repeats.
	RecoverableErrors map[string][]string
	// LastUpdate is when a stage last started or finished, to the second.
	LastUpdate time.Time
	// Stages holds all four stages in boot order, or none before the first starts.
	Stages []CloudInitStage
	// Systemd says whether the verdict draws on systemd as well as on files.
	Systemd CloudInitSystemd
}

// CloudInitStage is what cloud-init has recorded of one stage.
type CloudInitStage struct {
	Name StageName
	// Unit is the systemd unit that runs the stage, if systemd was asked.
	Unit string
	// Start and Finished are in seconds, and zero until then. They count from
	// 1970 up to cloud-init 24.1, and from boot in later versions.
	Start, Finished   float64
	Errors            []string
	RecoverableErrors map[string][]string
}

// CloudInitSystemd says whether systemd answered. Without it, a crash of
// cloud-init looks like slow work.
type CloudInitSystemd struct {
	Asked bool `json:"asked"`
	// Reason says why systemd could not be asked, with the likely cure.
	Reason string `json:"reason,omitempty"`
}

// Duration returns how long the stage took. It returns false if the stage has
// not finished, is being run again, or saw the clock step backwards.
func (s CloudInitStage) Duration() (time.Duration, bool) {
	if s.Start <= 0 || s.Finished < s.Start {
		return 0, false
	}
	return time.Duration((s.Finished - s.Start) * float64(time.Second)).Round(time.Microsecond), true
}

// Status returns the one word that "cloud-init status" prints: "error" if
// there is one, and otherwise Running.
func (c CloudInit) Status() string {
	if c.Condition == ConditionError {
		return string(ConditionError)
	}
	return string(c.Running)
}

// Clone returns a copy that shares no memory with c.
func (c CloudInit) Clone() CloudInit {
	c.Errors = slices.Clone(c.Errors)
	c.RecoverableErrors = cloneWarnings(c.RecoverableErrors)
	c.Stages = slices.Clone(c.Stages)
	for i := range c.Stages {
		stage := &c.Stages[i]
		stage.Errors = slices.Clone(stage.Errors)
		stage.RecoverableErrors = cloneWarnings(stage.RecoverableErrors)
	}
	return c
}

func cloneWarnings(byLevel map[string][]string) map[string][]string {
	clone := maps.Clone(byLevel)
	for level, messages := range clone {
		clone[level] = slices.Clone(messages)
	}
	return clone
}
