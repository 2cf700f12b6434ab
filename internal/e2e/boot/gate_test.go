//go:build boot && linux

package boot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
)

const (
	holdInRuncmd  = "runcmd: ['" + hold + "']\n"
	holdInBootcmd = "bootcmd: ['" + hold + "']\n"

	// temptation is how long a boot is held: a few polls of either gate, in which to return early.
	temptation = 2 * time.Second
	// upstreamGrace is how long after ours upstream's gate may return before it is recorded as hung.
	upstreamGrace = 8 * time.Second
)

// outcome is the right answer for a boot.
type outcome struct {
	exit           int
	extendedStatus string
	// says is a part of what the gate prints.
	says string
}

var (
	passes   = outcome{0, "done", "cloud-init: done"}
	disabled = outcome{0, "disabled", "cloud-init: disabled"}
)

func warns(says string) outcome { return outcome{0, "degraded done", says} }
func fails(says string) outcome { return outcome{1, "error - done", says} }

type bootKind struct {
	name string
	// firstBoot, if set, runs before the boot under test.
	firstBoot                    func(*guest)
	userData, prepare, arguments string
	// held means that the boot reaches a hold. No gate may return until then,
	// when the script atHold is run and the hold is released.
	held   bool
	atHold string
	// noBus means that the boot stops short of starting the bus, so that only root can ask systemd.
	noBus bool

	want outcome
	// onBookworm replaces want where the old version behaves differently.
	onBookworm outcome
	// bootStatusCode defaults to enabled-by-generator.
	bootStatusCode string
}

var bootKinds = []bootKind{
	{name: "clean", userData: holdInRuncmd, held: true, want: passes},
	{
		name: "deprecated key", userData: holdInRuncmd + "apt_update: false", held: true,
		want: warns("apt_update"), onBookworm: passes, // It records no warnings.
	},
	{
		name: "runcmd fails", userData: "runcmd: ['" + hold + "', 'exit 1']", held: true,
		want: fails("stage modules-final"),
	},
	{
		name: "bootcmd fails, work still to come", userData: "bootcmd: ['exit 1']\n" + holdInRuncmd, held: true,
		want: fails("stage init (cloud-init-network.service)"), onBookworm: fails("stage init (cloud-init.service)"),
	},
	{
		name: "Google COS unit layout", userData: holdInRuncmd, held: true, want: passes,
		prepare: `cd /lib/systemd/system
			for unit in $(ls /etc/systemd/system/cloud-init.target.wants); do ln -s ../$unit multi-user.target.wants/; done
			rm -r /etc/systemd/system/cloud-init.target.wants
			sed -i '/^After=multi-user.target/d' cloud-final.service; cd /`,
	},
	{
		name: "systemd re-executed mid-run", userData: holdInRuncmd, held: true, want: passes,
		atHold: "systemctl daemon-reexec; systemctl daemon-reload",
	},
	{
		name: "SIGKILL in runcmd", userData: holdInRuncmd, held: true, atHold: "kill -KILL $(cat /out/held)",
		want:       fails("cloud-init-main.service failed, and stage modules-final did not finish"),
		onBookworm: fails("stage modules-final did not finish: cloud-final.service failed"),
	},
	{
		name: "SIGKILL in bootcmd", userData: holdInBootcmd, held: true, atHold: "kill -KILL $(cat /out/held)", noBus: true,
		want: fails("stage init did not finish"),
	},
	{
		name: "SIGTERM in runcmd", userData: holdInRuncmd, held: true, atHold: "kill -TERM $(cat /out/held)",
		want: warns("boot-finished is missing"), onBookworm: fails("stage modules-final did not finish"),
	},
	{
		name: "SIGTERM in bootcmd", userData: holdInBootcmd, held: true, atHold: "kill -TERM $(cat /out/held)",
		// A known miss: 25.1 drops the rest of the stage, goes on to the next, and records nothing.
		want: passes, onBookworm: fails("stage init did not finish"),
	},
	{
		name: "local stage masked", prepare: "ln -s /dev/null /etc/systemd/system/cloud-init-local.service", noBus: true,
		want: fails("cloud-init-local.service is masked"), onBookworm: warns("stage init-local never ran"),
	},
	{
		name: "config stage masked", prepare: "ln -s /dev/null /etc/systemd/system/cloud-config.service",
		want: fails("cloud-config.service is masked"), onBookworm: warns("stage modules-config never ran"),
	},
	{
		name: "final stage masked", prepare: "ln -s /dev/null /etc/systemd/system/cloud-final.service",
		want: fails("cloud-final.service is masked"),
	},
	{
		name: "disabled by the marker file", prepare: "touch /etc/cloud/cloud-init.disabled",
		want: disabled, bootStatusCode: "disabled-by-marker-file",
	},
	{
		name: "disabled by the kernel argument", arguments: "cloud-init=disabled",
		want: disabled, bootStatusCode: "disabled-by-kernel-command-line",
	},
	{
		name: "disabled by the environment", prepare: "export KERNEL_CMDLINE=cloud-init=disabled",
		arguments: "systemd.setenv=KERNEL_CMDLINE=cloud-init=disabled",
		want:      disabled, bootStatusCode: "disabled-by-environment-variable",
	},
	{
		name: "disabled by the generator", prepare: "echo 'policy: disabled' > /etc/cloud/ds-identify.cfg",
		want: disabled, bootStatusCode: "disabled-by-generator",
	},
	{
		name: "disabled by its own bootcmd", held: true,
		userData: "bootcmd: ['touch /etc/cloud/cloud-init.disabled', '" + hold + "']",
		want:     disabled, onBookworm: passes, bootStatusCode: "disabled-by-marker-file",
	},
	{
		name: "second boot, after a failed first", userData: "runcmd: ['exit 1']", held: true, want: passes,
		firstBoot: func(g *guest) {
			g.boot("", "")
			_, code := g.try(ourGate)
			require.Equal(g.tb, 1, code)
			g.powerOff()
			// While this holds, the first boot's files are the only ones.
			g.write("etc/hold.sh", hold)
			g.addUnit("hold.service", "sysinit.target", `[Unit]
DefaultDependencies=no
Before=cloud-init-main.service cloud-init-local.service cloud-init.service
[Service]
Type=oneshot
ExecStart=/bin/sh /etc/hold.sh
`)
		},
	},
}

// TestGate boots each kind with three gates waiting from the start: ours as
// root, ours as nobody, and upstream's. Upstream's answer is recorded, not
// judged; -v prints the table.
func TestGate(t *testing.T) {
	var cells sync.Map
	t.Cleanup(func() { t.Log(comparisonTable(&cells)) })
	for _, kind := range bootKinds {
		for _, s := range suites {
			t.Run(kind.name+"/"+string(s), func(t *testing.T) {
				t.Parallel()
				cells.Store(kind.name+string(s), kind.test(t, s))
			})
		}
	}
}

// test returns this boot's two cells of the table.
func (k bootKind) test(t *testing.T, s suite) string {
	want := k.want
	if s == bookworm {
		want = cmp.Or(k.onBookworm, want)
	}
	g := newGuest(t, s, k.userData)
	if k.firstBoot != nil {
		k.firstBoot(g)
	}
	ours := []waiter{g.addWaiter("as-root", ourGate)}
	if !k.noBus || s == bookworm {
		ours = append(ours, g.addWaiter("as-nobody", asNobody+ourGate))
	}
	upstream := g.addWaiter("upstream", upstreamGate)
	g.boot(k.prepare, k.arguments)

	var upstreamWasEarly bool
	if k.held {
		g.awaitHold()
		time.Sleep(temptation)
		for _, gate := range ours {
			require.False(t, gate.exited(), "%s returned while cloud-init had work to do", gate.name)
		}
		upstreamWasEarly = upstream.exited()
		g.run(k.atHold)
		g.release()
	}
	for _, gate := range ours {
		printed, code := gate.answer()
		assert.Equal(t, want.exit, code, "%s printed:\n%s", gate.name, printed)
		assert.Contains(t, printed, want.says, gate.name)
	}
	verdict := g.verdictWhere(statusJSON, askedSystemd)
	assert.Equal(t, want.extendedStatus, verdict.ExtendedStatus)
	assert.Equal(t, cmp.Or(k.bootStatusCode, "enabled-by-generator"), verdict.BootStatusCode)

	_, code := ours[0].answer()
	return fmt.Sprintf("%d %s | %s", code, verdict.ExtendedStatus, describeUpstream(upstream, upstreamWasEarly))
}

func (g *guest) verdict(command string) health.CloudInit {
	g.tb.Helper()
	printed, _ := g.try(command)
	var verdict health.CloudInit
	require.NoError(g.tb, json.Unmarshal([]byte(printed), &verdict), printed)
	return verdict
}

func describeUpstream(upstream waiter, early bool) string {
	if !within(upstreamGrace, upstream.exited) {
		return "**hangs**"
	}
	if result, err := os.Lstat(upstream.guest.live("run/cloud-init/result.json")); err == nil {
		early = early || upstream.exitedAt().Before(result.ModTime())
	}
	printed, code := upstream.answer()
	status := "(no status)"
	if _, rest, found := strings.Cut(printed, "status: "); found {
		status, _, _ = strings.Cut(rest, "\n")
	}
	if early {
		return fmt.Sprintf("**early**: %d %s", code, status)
	}
	return fmt.Sprintf("%d %s", code, status)
}

func comparisonTable(cells *sync.Map) string {
	var table strings.Builder
	table.WriteString("\n| Boot | bookworm: readyctl | upstream | trixie: readyctl | upstream |\n|---|---|---|---|---|\n")
	for _, kind := range bootKinds {
		table.WriteString("| " + kind.name)
		for _, s := range suites {
			cell, _ := cells.LoadOrStore(kind.name+string(s), "no result | no result")
			fmt.Fprintf(&table, " | %s", cell)
		}
		table.WriteString(" |\n")
	}
	return table.String()
}
