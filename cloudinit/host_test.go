//go:build unix

package cloudinit

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/systemd"
	"github.com/readiness/readiness/internal/systemd/systemdtest"
	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }

const (
	statusFile = dataFolder + "/status.json"
	resultFile = dataFolder + "/result.json"

	// The states of a stage in status.json.
	ran     = `{"start": 1, "finished": 2.5, "errors": []}`
	begun   = `{"start": 3, "finished": null, "errors": []}`
	notRun  = `{"start": null, "finished": null, "errors": []}`
	erred   = `{"start": 1, "finished": 2, "errors": ["boom"]}`
	warned  = `{"start": 1, "finished": 2, "errors": [], "recoverable_errors": {"WARNING": ["no DHCP client found"]}}`
	noError = `{"v1": {"datasource": null, "errors": []}}`
)

// status returns a status.json whose stages are, in boot order, those given and then notRun.
func status(inProgress health.StageName, stages ...string) string {
	members := []string{`"datasource": null`, `"stage": null`}
	if inProgress != "" {
		members[1] = fmt.Sprintf(`"stage": %q`, inProgress)
	}
	stages = append(stages, notRun, notRun, notRun, notRun)
	for i, name := range bootOrder {
		members = append(members, fmt.Sprintf("%q: %s", name, stages[i]))
	}
	return `{"v1": {` + strings.Join(members, ", ") + "}}"
}

// host is a machine's files under a temporary root.
type host struct {
	t    *testing.T
	root string
}

func newHost(t *testing.T) host {
	h := host{t, systemdtest.Root(t)}
	h.mkdir("run")
	h.write("proc/cmdline", "ro quiet\n")
	return h
}

func (h host) path(name string) string { return filepath.Join(h.root, name) }

func (h host) mkdir(name string) { require.NoError(h.t, os.MkdirAll(h.path(name), 0o755)) }

func (h host) remove(name string) { require.NoError(h.t, os.RemoveAll(h.path(name))) }

// write and link replace their file in one step, as cloud-init does.
func (h host) write(name, content string) {
	h.mkdir(path.Dir(name))
	require.NoError(h.t, os.WriteFile(h.path(name+".tmp"), []byte(content), 0o644))
	require.NoError(h.t, os.Rename(h.path(name+".tmp"), h.path(name)))
}

func (h host) link(name, target string) {
	h.mkdir(path.Dir(name))
	require.NoError(h.t, os.Symlink(target, h.path(name+".tmp")))
	require.NoError(h.t, os.Rename(h.path(name+".tmp"), h.path(name)))
}

func (h host) setStatus(content string) {
	h.write(statusFile, content)
	h.link(statusLink, "../../"+statusFile)
}

func (h host) setResult(content string) {
	h.write(resultFile, content)
	h.link(resultLink, "../../"+resultFile)
}

func (h host) finish() {
	h.setStatus(status("", ran, ran, ran, ran))
	h.setResult(noError)
}

func (h host) read() health.CloudInit { return Read(h.t.Context(), h.root) }

// readWith is read on a host whose systemd answers with state.
func (h host) readWith(state systemd.State) health.CloudInit {
	systemdtest.Listen(h.t, h.root, systemd.BusSocket, systemdtest.Answer(state))
	verdict := h.read()
	// A loaded machine can miss one deadline.
	for retries := 5; !verdict.Systemd.Asked && retries > 0; retries-- {
		verdict = h.read()
	}
	require.Equal(h.t, health.CloudInitSystemd{Asked: true}, verdict.Systemd)
	return verdict
}

// The states of a unit.
var (
	active  = systemd.Unit{LoadState: "loaded", ActiveState: "active"}
	idle    = systemd.Unit{LoadState: "loaded", ActiveState: "inactive"}
	queued  = systemd.Unit{LoadState: "loaded", ActiveState: "inactive", HasJob: true}
	working = systemd.Unit{LoadState: "loaded", ActiveState: "activating", HasJob: true}
	failed  = systemd.Unit{LoadState: "loaded", ActiveState: "failed"}
	masked  = systemd.Unit{LoadState: "masked", ActiveState: "inactive"}
)

// processPerStage and singleProcess are the two generations of units.
func processPerStage(system string, local, network, config, final systemd.Unit) *systemd.State {
	return &systemd.State{System: system, Units: map[string]systemd.Unit{
		localUnit: local, oldNetworkUnit: network, configUnit: config, finalUnit: final,
	}}
}

func singleProcess(system string, main, local, network, config, final systemd.Unit) *systemd.State {
	return &systemd.State{System: system, Units: map[string]systemd.Unit{
		mainUnit: main, localUnit: local, networkUnit: network, configUnit: config, finalUnit: final,
	}}
}
