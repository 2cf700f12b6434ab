package cloudinit

import (
	"slices"
	"strings"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/systemd"
)

const (
	// mainUnit does the work of every stage in single-process builds (24.3 and
	// later). The stage units then only ask it to, and wait.
	mainUnit       = "cloud-init-main.service"
	localUnit      = "cloud-init-local.service"
	networkUnit    = "cloud-init-network.service"
	oldNetworkUnit = "cloud-init.service"
	configUnit     = "cloud-config.service"
	finalUnit      = "cloud-final.service"
)

var (
	bootOrder  = [...]health.StageName{health.StageLocal, health.StageNetwork, health.StageConfig, health.StageFinal}
	stageUnits = []string{localUnit, networkUnit, oldNetworkUnit, configUnit, finalUnit}
	allUnits   = append([]string{mainUnit}, stageUnits...)
)

// units is systemd's answer. If there was none, it reads as a boot in
// progress on which no unit exists, and so no rule that needs systemd matches.
type units struct {
	systemd.State
	answer health.CloudInitSystemd
}

// nameFor returns the unit that runs stage, or "" if there is no such unit.
func (u *units) nameFor(stage health.StageName) string {
	var candidates []string
	switch stage {
	case health.StageLocal:
		candidates = []string{localUnit}
	case health.StageNetwork:
		candidates = []string{networkUnit, oldNetworkUnit}
	case health.StageConfig:
		candidates = []string{configUnit}
	case health.StageFinal:
		candidates = []string{finalUnit}
	}
	return u.first(candidates, systemd.Unit.Exists)
}

func (u *units) of(stage health.StageName) systemd.Unit { return u.Units[u.nameFor(stage)] }

// first returns the first of names whose unit matches, or "".
func (u *units) first(names []string, matches func(systemd.Unit) bool) string {
	for _, name := range names {
		if matches(u.Units[name]) {
			return name
		}
	}
	return ""
}

func (u *units) busy() bool { return u.first(stageUnits, systemd.Unit.Busy) != "" }

// over reports whether systemd will start no more stages, given that none is busy.
func (u *units) over() bool {
	final := u.Units[finalUnit]
	// A shutdown also ends cloud-final, and the next boot takes the work up again.
	return u.BootOver() || !u.ShuttingDown() && (final.Active() || final.Failed())
}

func (u *units) disabledByEnvironment() bool {
	return slices.ContainsFunc(u.Environment, func(variable string) bool {
		arguments, ok := strings.CutPrefix(variable, "KERNEL_CMDLINE=")
		return ok && slices.Contains(strings.Fields(arguments), disabledArgument)
	})
}

// remark says what became of a stage's unit, as the end of a sentence.
func (u *units) remark(stage health.StageName) string {
	name := u.nameFor(stage)
	switch unit := u.Units[name]; {
	case name == "":
		return ""
	case unit.Masked():
		return ": " + name + " is masked"
	case unit.Failed():
		return ": " + name + " failed"
	default:
		return " (" + name + ")"
	}
}
