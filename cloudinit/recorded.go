package cloudinit

import (
	"cmp"
	"strings"
	"time"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

// firstWallClock (the year 2001) tells times since 1970 from times since boot.
const firstWallClock = 1e9

// recorded returns what cloud-init says of itself, before any rule is applied.
func (e *evidence) recorded() health.CloudInit {
	verdict := health.CloudInit{Systemd: e.units.answer}
	verdict.BootStatusCode, verdict.Detail = e.bootStatus()
	if e.unreadable != "" {
		return verdict
	}

	var datasource string
	if e.status != nil {
		datasource = e.status.datasource
		verdict.Stage = e.status.stage
		verdict.Stages = e.status.stages
		verdict.LastUpdate = e.lastUpdate()
		// The verdict leaves this package, and the record is kept.
		verdict = verdict.Clone()
	}
	for i, stage := range verdict.Stages {
		verdict.Stages[i].Unit = e.units.nameFor(stage.Name)
		verdict.Errors = appendNew(verdict.Errors, stage.Errors...)
		for level, warnings := range stage.RecoverableErrors {
			verdict.RecoverableErrors = withWarnings(verdict.RecoverableErrors, level, warnings...)
		}
	}
	if e.result != nil {
		datasource = cmp.Or(datasource, e.result.datasource)
		verdict.Errors = appendNew(verdict.Errors, e.result.errors...)
	}

	switch {
	case datasource != "":
		class, _, _ := strings.Cut(datasource, " ")
		verdict.Datasource = safetext.Message(strings.ReplaceAll(strings.ToLower(class), "datasource", ""))
		verdict.Detail = datasource
	case verdict.Stage != "":
		verdict.Detail = "Running in stage: " + string(verdict.Stage)
	}
	return verdict
}

func (e *evidence) lastUpdate() time.Time {
	var latest float64
	for _, stage := range e.status.stages {
		latest = max(latest, stage.Start, stage.Finished)
	}
	switch {
	case latest == 0:
		return time.Time{}
	case latest >= firstWallClock:
		return time.Unix(int64(latest), 0).UTC()
	default:
		// The file is written at each start and finish and at no other time, so
		// its own time is right even where the reader's uptime is not the host's.
		return e.statusWritten.Truncate(time.Second).UTC()
	}
}

func extendedStatus(running health.Running, condition health.Condition) string {
	switch {
	case condition == health.ConditionError:
		return "error - " + string(running)
	case condition == health.ConditionDegraded && (running == health.CloudInitRunning || running == health.CloudInitDone):
		return "degraded " + string(running)
	default:
		return string(running)
	}
}
