//go:build boot && linux

package boot

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
)

const statusJSON = "readyctl cloud-init status --format json"

func onEachSuite(t *testing.T, test func(*testing.T, suite)) {
	t.Parallel()
	for _, s := range suites {
		t.Run(string(s), func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

// verdictWhere repeats command until its verdict matches, since a busy systemd can miss a deadline.
func (g *guest) verdictWhere(command string, matches func(health.CloudInit) bool) health.CloudInit {
	g.tb.Helper()
	var verdict health.CloudInit
	require.True(g.tb, within(patience, func() bool {
		verdict = g.verdict(command)
		return matches(verdict)
	}), "%s kept answering %+v", command, &verdict)
	return verdict
}

func askedSystemd(verdict health.CloudInit) bool { return verdict.Systemd.Asked }

func TestReadersWithFewerRights(t *testing.T) {
	onEachSuite(t, func(t *testing.T, s suite) {
		g := newGuest(t, s, holdInRuncmd)
		g.boot("", "")
		g.awaitHold()

		assert.Equal(t, health.StageFinal, g.verdictWhere(asNobody+statusJSON, askedSystemd).Stage)

		stranger := g.verdictWhere("setpriv --reuid=10001 --regid=10001 --clear-groups "+statusJSON, func(v health.CloudInit) bool {
			return strings.Contains(v.Systemd.Reason, "hung up on UID 10001")
		})
		assert.Equal(t, health.CloudInitRunning, stranger.Running)

		// The mounts that the manual gives for a pod.
		g.run(`for folder in /run/cloud-init /var/lib/cloud/data /run/dbus; do
			mkdir -p /hostfs$folder; mount --bind -o ro $folder /hostfs$folder; done`)
		inPod := asNobody + statusJSON + " --root /hostfs"
		assert.Equal(t, health.CloudInitRunning, g.verdictWhere(inPod, askedSystemd).Running)
		g.release()
		g.run(asNobody + ourGate + " --root /hostfs")
		g.awaitEndOfBoot()
		assert.WithinDuration(t, time.Now(), g.verdict(inPod).LastUpdate, 2*patience)

		g.run("chmod 700 /run/cloud-init")
		printed, code := g.try(asNobody + "readyctl cloud-init status")
		assert.Equal(t, 3, code)
		assert.Contains(t, printed, "/run/cloud-init/status.json: permission denied")
	})
}

func TestProgressShowsOnATerminal(t *testing.T) {
	t.Parallel()
	g := newGuest(t, trixie, holdInRuncmd)
	g.boot("", "")
	g.awaitHold()

	printed, code := g.try(`script --quiet --return --command '` + ourGate + ` --timeout 3s' /dev/null`)
	assert.Equal(t, 124, code)
	assert.Regexp(t, `\[\d+s\] cloud-init is running stage modules-final\r\x1b\[K`, printed)
	assert.Contains(t, printed, "timed out after 3s: cloud-init is running stage modules-final")
}

func TestRunsByHand(t *testing.T) {
	onEachSuite(t, func(t *testing.T, s suite) {
		g := newGuest(t, s, holdInBootcmd)
		g.release()
		g.boot("", "")
		g.run(ourGate)
		g.awaitEndOfBoot()

		g.run("cloud-init clean")
		assert.Contains(t, g.verdictWhere(statusJSON, askedSystemd).Summary(), "cloud-init clean")

		g.run("rm /out/held /out/released; cloud-init init --local; systemd-run cloud-init init")
		g.awaitHold()
		assert.Equal(t, "running", g.verdictWhere(statusJSON, askedSystemd).ExtendedStatus)
	})
}

// Cut off by a shutdown, 25.1 writes a result without an error.
func TestAShutdownMidRunIsNoSuccess(t *testing.T) {
	t.Parallel()
	g := newGuest(t, trixie, holdInRuncmd)
	// This unit keeps the shutdown from ever ending.
	g.addUnit("linger.service", "sysinit.target", `[Unit]
DefaultDependencies=no
Conflicts=shutdown.target
Before=shutdown.target
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStop=/bin/sleep infinity
TimeoutStopSec=infinity
`)
	g.boot("", "")
	g.awaitHold()

	g.run("systemctl start --no-block poweroff.target")
	g.await("a result", func() bool { return exists(g.live("run/cloud-init/result.json")) })
	verdict := g.verdictWhere(statusJSON, askedSystemd)
	assert.Equal(t, "running", verdict.ExtendedStatus)
	assert.Contains(t, verdict.Detail, "shutting down")
}

// The manual warns of this order. Only the timeout lets the boot go on.
func TestAGateThatTheBootWaitsForDeadlocks(t *testing.T) {
	onEachSuite(t, func(t *testing.T, s suite) {
		g := newGuest(t, s, "")
		g.addUnit("blocker.service", "multi-user.target", `[Unit]
After=cloud-config.service
[Service]
Type=oneshot
ExecStart=/usr/local/bin/`+ourGate+` --timeout 3s
StandardError=file:/out/blocker.log
`)
		g.boot("", "")
		g.run(ourGate)
		assert.Contains(t, g.run("cat /out/blocker.log"), "timed out after 3s: cloud-init is waiting to start stage modules-final")
	})
}
