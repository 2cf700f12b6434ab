//go:build unix

package cloudinit

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/systemd"
)

// scene is a host's state and the right verdict on it.
type scene struct {
	status, result string
	// touch names empty files; write gives others their content.
	touch   []string
	write   map[string]string
	systemd *systemd.State

	want     string // the extended status
	says     string // a part of the summary
	bootCode string
}

func (s scene) check(t *testing.T) {
	h := newHost(t)
	if s.status != "" {
		h.setStatus(s.status)
	}
	if s.result != "" {
		h.setResult(s.result)
	}
	for _, name := range s.touch {
		h.write(name, "")
	}
	for name, content := range s.write {
		h.write(name, content)
	}
	verdict := h.read()
	if s.systemd != nil {
		verdict = h.readWith(*s.systemd)
	}
	assert.Equal(t, s.want, verdict.ExtendedStatus, verdict.Summary())
	assert.Contains(t, verdict.Summary(), s.says)
	if s.bootCode != "" {
		assert.Equal(t, s.bootCode, verdict.BootStatusCode)
	}
}

func checkScenes(t *testing.T, scenes map[string]scene) {
	for name, s := range scenes {
		t.Run(name, s.check)
	}
}

var allRan = status("", ran, ran, ran, ran)

// The reports of a denied folder and of a vanishing link have tests of their own.
func TestCasesFromPublicReports(t *testing.T) {
	checkScenes(t, map[string]scene{
		"between stages": {status: status("", ran), want: "running", says: "waiting to start stage init"},
		"warnings only": {
			status: status("", warned, ran, ran, ran), result: noError,
			systemd: processPerStage("running", active, active, active, active),
			want:    "degraded done", says: "no DHCP client found",
		},
		"first two stages never ran": {
			status: status("", notRun, notRun, ran, ran), result: noError,
			want: "degraded done", says: "stage init-local never ran; stage init never ran",
		},
		"marker made after the run": {
			status: allRan, result: noError, touch: []string{disabledFile, generatorEnabled},
			want: "done", bootCode: "disabled-by-marker-file",
		},
		"marker and a status without systemd": {status: status("", ran), touch: []string{disabledFile}, want: "disabled"},
		"units exited without running their stages": {
			status: status("", ran, ran), systemd: singleProcess("running", active, active, active, active, active),
			want: "error - done", says: "stage modules-config never ran (cloud-config.service)",
		},
	})
}

func TestAResultIsNotAlwaysTheEnd(t *testing.T) {
	checkScenes(t, map[string]scene{
		"a stage is run again": {
			status: status(health.StageConfig, ran, ran, ran, ran), result: noError,
			want: "running", says: "running stage modules-config",
		},
		"the machine is shutting down": {
			status: allRan, result: noError, systemd: singleProcess("stopping", idle, active, active, active, idle),
			want: "running", says: "no final result",
		},
		"the result is an earlier boot's": {
			write: map[string]string{statusFile: allRan, resultFile: noError}, want: "not started",
		},
	})
}

func TestACleanResultCanHideTrouble(t *testing.T) {
	checkScenes(t, map[string]scene{
		"an earlier stage was killed": {
			status: status("", ran, begun, ran, ran), result: noError, systemd: processPerStage("degraded", active, failed, active, active),
			want: "error - done", says: "stage init did not finish: cloud-init.service failed",
		},
		"only the status has the error": {
			status: status("", ran, erred, ran, ran), result: noError, want: "error - done", says: "stage init: boom",
		},
		"only the result has the error": {
			status: allRan, result: `{"v1": {"errors": ["boom"]}}`, want: "error - done", says: "boom",
		},
		"the error has no text": {status: allRan, result: `{"v1": {"errors": [""]}}`, want: "error - done", says: "(no message)"},
	})
}

func TestBootFinishedIsLookedForBehindItsAbsoluteLink(t *testing.T) {
	h := newHost(t)
	h.finish()
	h.link(instanceFolder, "/var/lib/cloud/instances/i-1")
	assert.Equal(t, "done", h.read().ExtendedStatus, "an instance folder that cannot be seen proves nothing")

	h.mkdir("var/lib/cloud/instances/i-1")
	assert.Equal(t, "degraded done", h.read().ExtendedStatus)
	assert.Contains(t, h.read().Summary(), "interrupted")

	h.write("var/lib/cloud/instances/i-1/boot-finished", "")
	assert.Equal(t, "done", h.read().ExtendedStatus)
}

func TestSystemdTellsACrashFromSlowWork(t *testing.T) {
	inFinal := status(health.StageFinal, ran, ran, ran, begun)
	checkScenes(t, map[string]scene{
		"slow work": {status: inFinal, systemd: processPerStage("starting", active, active, active, working), want: "running"},
		"the final stage is killed while other units still start": {
			status: inFinal, systemd: processPerStage("starting", active, active, active, failed),
			want: "error - done", says: "stage modules-final did not finish: cloud-final.service failed",
		},
		"a failed stage does not stop the later ones": {
			status: status("", ran, erred), systemd: processPerStage("starting", active, failed, queued, queued),
			want: "error - running", says: "stage init (cloud-init.service): boom",
		},
		"a masked stage is not yet due": {
			status: status(health.StageNetwork, ran, begun), systemd: singleProcess("starting", active, active, working, masked, queued),
			want: "running",
		},
		"the marker does not hide a crash": {
			status: inFinal, touch: []string{disabledFile}, systemd: processPerStage("degraded", active, active, active, failed),
			want: "error - done",
		},
		"it crashed before writing anything": {
			touch: []string{configFolder + "/cloud.cfg"}, systemd: processPerStage("degraded", failed, failed, failed, failed),
			want: "error - done", says: "cloud-init-local.service failed",
		},
		"it crashed between its last status and the result": {
			status: allRan, systemd: processPerStage("degraded", active, active, active, failed),
			want: "error - done", says: "left no result: cloud-final.service failed",
		},
		"a stage is run by hand after the boot": {
			status: status(health.StageLocal, begun), systemd: processPerStage("running", active, active, active, active),
			want: "running",
		},
		"a corrupt file while a stage works": {
			status: "{", systemd: processPerStage("starting", active, working, queued, queued), want: "running",
		},
		"a corrupt file after the boot": {
			status: "{", systemd: processPerStage("running", active, active, active, active), want: "unknown", says: "status.json",
		},
	})
}

func TestSwitches(t *testing.T) {
	byEnvironment := processPerStage("running", idle, idle, idle, idle)
	byEnvironment.Environment = []string{"KERNEL_CMDLINE=quiet cloud-init=disabled"}
	kernel := func(arguments string) map[string]string { return map[string]string{"proc/cmdline": arguments} }
	checkScenes(t, map[string]scene{
		"systemd's environment": {
			touch: []string{generatorEnabled}, systemd: byEnvironment, want: "disabled", bootCode: "disabled-by-environment-variable",
		},
		"an argument that only looks like it": {
			touch: []string{generatorEnabled}, write: kernel("xcloud-init=disabled"), want: "not started",
		},
		"the argument overrides the file": {
			touch: []string{generatorEnabled, disabledFile}, write: kernel("cloud-init=enabled"),
			want: "not started", bootCode: "enabled-by-kernel-command-line",
		},
		"the file overrides the argument": {
			touch: []string{generatorDisabled, disabledFile}, write: kernel("cloud-init=enabled"),
			want: "disabled", bootCode: "disabled-by-marker-file",
		},
		"a container ignores the kernel's arguments": {
			touch: []string{generatorEnabled, "run/systemd/container"}, write: kernel("cloud-init=disabled"), want: "not started",
		},
		"a container goes by those of PID 1": {
			touch: []string{"run/systemd/container"}, write: map[string]string{"proc/1/cmdline": "init\x00cloud-init=disabled\x00"},
			want: "disabled", bootCode: "disabled-by-kernel-command-line",
		},
		"set mid-run, seen from a pod without /run/systemd": {
			status: status("", ran, ran), touch: []string{generatorDisabled}, want: "running",
		},
		"set mid-run, and the later stages were skipped": {
			status: status("", ran, ran), touch: []string{disabledFile}, systemd: singleProcess("running", active, active, active, idle, idle),
			want: "disabled",
		},
		"set, but the units are queued all the same": {
			touch: []string{generatorDisabled}, systemd: processPerStage("initializing", queued, queued, queued, queued),
			want: "not started",
		},
		"no generator and no systemd": {status: status("", ran), want: "running", bootCode: "enabled-by-sysvinit"},
	})
}

func TestAbsence(t *testing.T) {
	installed := []string{configFolder + "/cloud.cfg"}
	checkScenes(t, map[string]scene{
		"not installed":               {want: "disabled", bootCode: "not-installed"},
		"not installed, with systemd": {systemd: &systemd.State{System: "starting"}, want: "disabled", bootCode: "not-installed"},
		"installed, and may yet run":  {touch: installed, want: "not started"},
		"installed, and the boot is over": {
			touch: installed, systemd: processPerStage("running", idle, idle, idle, idle), want: "disabled", bootCode: "unknown",
		},
		"it ran, but only the bus is mounted": {
			systemd: processPerStage("running", active, active, active, active), want: "unknown", says: "root_path",
		},
	})
}

func TestEmptyFoldersAreNoTrace(t *testing.T) {
	h := newHost(t)
	h.mkdir(runFolder)
	h.mkdir(dataFolder)
	assert.Equal(t, "not-installed", h.read().BootStatusCode)
}

func TestAPodsOwnRootIsAForgottenMount(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	h := newHost(t)
	assert.False(t, inPod(hostRoot(h.root)))
	h.write("etc/hosts", "# Kubernetes-managed hosts file.\n")
	assert.True(t, inPod(hostRoot(h.root)))
	h.remove("etc/hosts")
	t.Setenv("KUBERNETES_SERVICE_HOST", "10.0.0.1")
	assert.True(t, inPod(hostRoot(h.root)))
	assert.Equal(t, health.CloudInitDisabled, h.read().Running, "a root path was given, so the node has no cloud-init")

	verdict := (&evidence{files: files{noTrace: true, podsOwnRoot: true}}).judge()
	assert.Equal(t, health.CloudInitUnknown, verdict.Running)
	assert.Contains(t, verdict.Summary(), "root_path")
}

func TestLastUpdateIsWallClockTimeInEveryVersion(t *testing.T) {
	written := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	h := newHost(t)
	for stage, want := range map[string]time.Time{
		`{"start": 4.1, "finished": 4.9}`:                   written,
		`{"start": 1700000000.2, "finished": 1700000001.9}`: time.Unix(1700000001, 0).UTC(),
		notRun: {},
	} {
		h.setStatus(status("", stage))
		require.NoError(t, os.Chtimes(h.path(statusFile), written, written))
		assert.Equal(t, want, h.read().LastUpdate, stage)
	}
}
