package cloudinit

import (
	"fmt"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
	"github.com/readiness/readiness/internal/systemd"
)

// evidence is all that a verdict rests on. The units must have been read
// before the files: a stage that ended in between would look like a crash.
type evidence struct {
	files
	units units
	// finishSeen means that this result has been judged done before.
	finishSeen bool
}

// judge gives the verdict. It does no I/O.
func (e *evidence) judge() health.CloudInit {
	verdict := e.recorded()
	verdict.Running = e.applyRules(&verdict)
	switch {
	case verdict.Running == health.CloudInitUnknown:
		verdict.Condition = health.ConditionUnknown
	case len(verdict.Errors) > 0:
		verdict.Condition = health.ConditionError
	case len(verdict.RecoverableErrors) > 0:
		verdict.Condition = health.ConditionDegraded
	default:
		verdict.Condition = health.ConditionHealthy
	}
	if verdict.Running.Ended() {
		// A crash leaves the stage set.
		verdict.Stage = ""
	}
	verdict.Detail = safetext.Message(verdict.Detail)
	verdict.ExtendedStatus = extendedStatus(verdict.Running, verdict.Condition)
	return verdict
}

// applyRules is the table of rules in docs/cloud-init.md: the first match
// wins. A rule may add errors, warnings or a detail to the verdict.
func (e *evidence) applyRules(verdict *health.CloudInit) health.Running {
	switch {
	case e.unmounted != "":
		verdict.Detail = e.unmounted
		return health.CloudInitUnknown

	case e.unreadable != "":
		verdict.Detail = e.unreadable
		if e.units.busy() && !e.units.Units[mainUnit].Failed() {
			return health.CloudInitRunning
		}
		return health.CloudInitUnknown

	case e.result != nil && e.stageInProgress() != "":
		return health.CloudInitRunning

	case e.result != nil && e.units.ShuttingDown() && !e.finishSeen:
		// Recent versions write a clean result when a shutdown cuts them off.
		verdict.Detail = "The machine is shutting down, which may have cut cloud-init short"
		return health.CloudInitRunning

	case e.result != nil:
		e.checkFinishedRun(verdict)
		return health.CloudInitDone

	case e.units.Units[mainUnit].Failed():
		addError(verdict, mainUnit+" failed, and "+e.unfinishedWork())
		return health.CloudInitDone

	case e.units.Units[mainUnit].Active() && e.stageInProgress() == "" && e.units.of(e.nextStage()).Masked():
		// The single process waits for ever to be asked for that stage.
		addError(verdict, e.unfinishedWork())
		return health.CloudInitDone

	case e.units.busy():
		return e.pending()

	case e.units.of(e.stageInProgress()).Active():
		// The unit ended well long ago, so this is a run by hand.
		return health.CloudInitRunning

	case e.units.over():
		return e.afterBoot(verdict)

	case e.switchedOffForCertain():
		return health.CloudInitDisabled

	case e.podsOwnRoot:
		verdict.Detail = "this pod sees none of the node's files: " + mountCure
		return health.CloudInitUnknown

	case e.noTrace:
		return health.CloudInitDisabled

	default:
		return e.pending()
	}
}

// afterBoot judges a boot that has ended without a result.
func (e *evidence) afterBoot(verdict *health.CloudInit) health.Running {
	failedUnit := e.units.first(stageUnits, systemd.Unit.Failed)
	switch {
	case e.switchedOff() && e.stageInProgress() == "" && !e.units.Units[finalUnit].Failed():
		return health.CloudInitDisabled
	case e.status != nil || e.enabledByGenerator || failedUnit != "":
		addError(verdict, e.unfinishedWork())
		return health.CloudInitDone
	case e.units.Units[finalUnit].Active():
		verdict.Detail = finalUnit + " has run, but its files cannot be seen: " + mountCure
		return health.CloudInitUnknown
	default:
		return health.CloudInitDisabled
	}
}

// checkFinishedRun looks for what a clean result hides.
func (e *evidence) checkFinishedRun(verdict *health.CloudInit) {
	for _, stage := range verdict.Stages {
		switch {
		case stage.Start > 0 && stage.Finished == 0:
			// A killed stage records nothing, and the later ones run regardless.
			addError(verdict, e.didNotFinish(stage.Name))
		case stage.Start == 0:
			addWarning(verdict, e.neverRan(stage.Name))
		}
	}
	if e.lacksBootFinished {
		addWarning(verdict, "/"+bootFinished+" is missing: the final stage was interrupted, or cloud_final_modules leaves out final_message")
	}
}

// unfinishedWork says where a run without a result stopped.
func (e *evidence) unfinishedWork() string {
	if stage := e.stageInProgress(); stage != "" {
		return e.didNotFinish(stage)
	}
	if stage := e.nextStage(); stage != "" {
		return e.neverRan(stage)
	}
	return fmt.Sprintf("stage %s left no result%s", health.StageFinal, e.units.remark(health.StageFinal))
}

func (e *evidence) didNotFinish(stage health.StageName) string {
	return fmt.Sprintf("stage %s did not finish%s", stage, e.units.remark(stage))
}

func (e *evidence) neverRan(stage health.StageName) string {
	return fmt.Sprintf("stage %s never ran%s", stage, e.units.remark(stage))
}

func (e *evidence) pending() health.Running {
	if e.status == nil {
		return health.CloudInitNotStarted
	}
	return health.CloudInitRunning
}

func (e *evidence) stageInProgress() health.StageName {
	if e.status == nil {
		return ""
	}
	return e.status.stage
}

func (e *evidence) nextStage() health.StageName {
	if e.status == nil {
		return health.StageLocal
	}
	return e.status.nextStage()
}
