//go:build unix

package e2e

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
)

func readyctlConfig(settings, script string) string {
	return `
extensions:
  readiness: {` + settings + `}
  bearertokenauth: {token: sesame}
receivers: {script: {` + script + `}}
exporters: {script: , script/audit: }
service:
  extensions: [readiness, bearertokenauth]
  pipelines:
    traces: {receivers: [script], exporters: [script]}
    logs/audit: {receivers: [script], exporters: [script/audit]}`
}

const readyctlOnHTTP = `endpoint: "{{http}}"`

// readyctlAt runs the real binary against one endpoint.
type readyctlAt struct {
	t        *testing.T
	endpoint string
}

// command puts a generous timeout before args, which may override it.
func (r readyctlAt) command(args string) *exec.Cmd {
	binary := harness.Binary(r.t, harness.Readyctl)
	ctx, cancel := context.WithTimeout(r.t.Context(), 2*harness.Patience)
	r.t.Cleanup(cancel)
	words := strings.Fields(args)
	command := exec.CommandContext(ctx, binary, append([]string{words[0], "--endpoint", r.endpoint, "--timeout=90s"}, words[1:]...)...)
	command.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "TERM=xterm", "NO_COLOR=")
	return command
}

// expect checks the exit code, and standard output and error together against a pattern.
func (r readyctlAt) expect(args string, code int, pattern string) string {
	r.t.Helper()
	command := r.command(args)
	output, _ := command.CombinedOutput()
	assert.Equal(r.t, code, command.ProcessState.ExitCode(), "%s: %s", args, output)
	assert.Regexp(r.t, pattern, string(output), args)
	return string(output)
}

func (r readyctlAt) startOnTerminal(args string, env ...string) (*exec.Cmd, *os.File) {
	command := r.command(args)
	command.Env = append(command.Env, env...)
	terminal, err := pty.Start(command)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _, _ = terminal.Close(), command.Wait() })
	return command, terminal
}

func TestReadyctlIsSmallAndStaticAndLinksNoCollectorCode(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "readyctl")
	build := exec.Command("go", "build", "-C", harness.Root(), "-trimpath", "-ldflags=-s -w", "-o", path, harness.Readyctl)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)

	file, err := os.Stat(path)
	require.NoError(t, err)
	assert.Less(t, file.Size(), int64(12_000_000))
	program, err := elf.Open(path)
	require.NoError(t, err)
	defer program.Close()
	for _, segment := range program.Progs {
		assert.NotContains(t, []elf.ProgType{elf.PT_INTERP, elf.PT_DYNAMIC}, segment.Type)
	}
	info, err := buildinfo.ReadFile(path)
	require.NoError(t, err)
	require.NotEmpty(t, info.Deps)
	for _, module := range info.Deps {
		assert.NotRegexp(t, `open-?telemetry|grpc`, module.Path)
	}
}

func TestReadyctlFollowsACollectorsLife(t *testing.T) {
	t.Parallel()
	ctl := readyctlAt{t, harness.FreeAddress(t)}
	const away = `^readyctl: nothing is listening on \S+: start the collector, or check --endpoint\n$`
	ctl.expect("probe", 1, away)
	ctl.expect("status", 3, away)
	ctl.expect("wait --timeout=1ms", 124, `^readyctl: timed out after 1ms: .*\n$`)

	waiter, terminal := ctl.startOnTerminal("wait")
	progress := bufio.NewReader(terminal)
	awaitProgress := func(text string) {
		for line := ""; !strings.Contains(line, text); {
			var err error
			line, err = progress.ReadString('\r')
			require.NoError(t, err, "wait ended before it showed %q", text)
		}
	}
	awaitProgress("nothing is listening")
	c := harness.Start(t, readyctlConfig("endpoint: "+ctl.endpoint, "start: {block: true}"))
	awaitProgress("collector starting")
	ctl.expect("probe live", 0, `^ok\n$`)
	ctl.expect("probe startup", 1, `^readyctl: the startup probe fails: collector starting\n$`)
	c.Release("receiver:script")
	_, _ = io.Copy(io.Discard, progress) // a terminal's end is an error
	require.NoError(t, waiter.Wait())

	ctl.expect("probe", 0, `^ok\n$`)
	ctl.expect("status", 0, `^ok for \S+: ready, live, started\n\nPipelines\n  ok +ready +logs/audit, traces\n`)

	c.Report("exporter:script/audit", scripted.Event{Status: health.StatusPermanentError, Error: "revoked \x1b[2J"})
	ctl.expect("probe ready", 1, `^readyctl: the ready probe fails: exporter:script/audit permanent_error\n$`)
	ctl.expect("probe --pipeline traces", 0, `^ok\n$`)
	ctl.expect("wait --pipeline traces", 0, `^ok\n$`)
	ctl.expect("probe --pipeline logs/audit", 1, `permanent_error\n$`)
	ctl.expect("probe --pipeline logs", 1, `has no such pipeline`)
	ctl.expect("status", 1, `^failed .* not ready.*\n\nProblems\n  exporter:script/audit permanent_error: fails ready\n    revoked \\x1b\[2J\n    since .*, in logs/audit\n`)
	printed := ctl.expect("status --format json", 1, `^\{\n  "health": "failed"`)
	_, served := harness.Fetch(http.MethodGet, "http://"+ctl.endpoint+"/v1/status", nil)
	var fromCommand, fromServer health.Snapshot
	require.NoError(t, json.Unmarshal([]byte(printed), &fromCommand))
	require.NoError(t, json.Unmarshal([]byte(served), &fromServer))
	assert.Equal(t, fromServer.Components, fromCommand.Components)
}

func TestReadyctlColoursOnlyATerminalThatWantsIt(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, readyctlConfig(readyctlOnHTTP, "")).AwaitReady()
	ctl := readyctlAt{t, c.Address("http")}
	for env, start := range map[string]string{"NO_COLOR=": "\x1b[32mok\x1b[0m for", "NO_COLOR=1": "ok for", "TERM=dumb": "ok for"} {
		_, terminal := ctl.startOnTerminal("status", env)
		shown, _ := io.ReadAll(terminal) // a terminal's end is an error
		assert.True(t, strings.HasPrefix(string(shown), start), "%s: %q", env, shown)
		assert.Equal(t, env == "NO_COLOR=", strings.Contains(string(shown), "\x1b"), env)
	}
}

func TestReadyctlStatusShowsAProblemThatIsClearing(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, readyctlConfig(readyctlOnHTTP+", probes: {ready: {fail_on: [{reasons: [recoverable_error], clear_after: 1h}]}}", "")).AwaitReady()
	c.Report("receiver:script", scripted.Event{Status: health.StatusRecoverableError, Error: "slow"}, scripted.Event{Status: health.StatusOK})
	readyctlAt{t, c.Address("http")}.expect("status", 1,
		`Problems\n  receiver:script recoverable_error: gone, but fails ready .*\n    slow\n    began .*, in logs/audit, traces\n\n`)
}

func TestReadyctlWatchMissesNothingAndOutlastsAReload(t *testing.T) {
	t.Parallel()
	config := readyctlConfig(readyctlOnHTTP, "")
	c := harness.Start(t, config).AwaitReady()
	command := readyctlAt{t, c.Address("http")}.command("watch --format json")
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // the test's context has ended it
	lines := json.NewDecoder(stdout)
	next := func() (event health.Event) {
		require.NoError(t, lines.Decode(&event))
		return event
	}

	first := next().Snapshot
	require.NotNil(t, first)
	c.Report("exporter:script", scripted.Event{Status: health.StatusRecoverableError, Error: "slow"})
	c.Reload(config)
	var story []string
	event := next()
	for seq := first.Seq + 1; event.Change != nil; seq, event = seq+1, next() {
		require.Equal(t, seq, event.Change.Seq)
		story = append(story, event.Change.Source+" "+event.Change.To)
	}
	assert.Subset(t, story, []string{"exporter:script recoverable_error", "collector degraded", "collector stopping"})
	require.NotEqual(t, first.Epoch, event.Snapshot.Epoch)

	c.AwaitReady().Report("exporter:script", scripted.Event{Status: health.StatusPermanentError, Error: "after the reload"})
	for event.Change == nil || event.Change.Message != "after the reload" {
		event = next()
	}
}

func TestReadyctlSaysHowToGetIn(t *testing.T) {
	t.Parallel()
	t.Run("details not exposed", func(t *testing.T) {
		t.Parallel()
		ctl := readyctlAt{t, harness.Start(t, readyctlConfig(readyctlOnHTTP+", expose_details: false", "")).Address("http")}
		ctl.expect("wait", 0, `^ok\n$`)
		ctl.expect("status", 3, `^readyctl: .*set expose_details: true.*\n$`)
		ctl.expect("watch", 3, `^readyctl: .*set expose_details: true.*\n$`)
		readyctlAt{t, "https://" + ctl.endpoint}.expect("probe", 1, `does not use TLS`)
	})
	t.Run("auth on a unix socket", func(t *testing.T) {
		t.Parallel()
		folder, err := os.MkdirTemp("", "ctl") //nolint:usetesting // a socket's path must be short
		require.NoError(t, err)
		t.Cleanup(func() { _ = os.RemoveAll(folder) })
		socket, headers := filepath.Join(folder, "s"), filepath.Join(folder, "headers")
		require.NoError(t, os.WriteFile(headers, []byte("X-Other: 1\r\nAuthorization: Bearer sesame\n"), 0o600))
		harness.Start(t, readyctlConfig(fmt.Sprintf("endpoint: %q, transport: unix, auth: {authenticator: bearertokenauth}", socket), ""))
		ctl := readyctlAt{t, "unix:" + socket}
		ctl.expect("wait", 0, `^ok\n$`)
		ctl.expect("status", 3, `^readyctl: .*401 Unauthorized.*--header.*\n$`)
		ctl.expect("status -H @"+headers, 0, `^ok for`)
	})
	t.Run("mutual TLS", func(t *testing.T) {
		t.Parallel()
		certificate, key := readyctlCertificate(t)
		ctl := readyctlAt{t, harness.Start(t, readyctlConfig(
			fmt.Sprintf("%s, tls: {cert_file: %q, key_file: %q, client_ca_file: %[2]q}", readyctlOnHTTP, certificate, key), "")).Address("http")}
		trust, identity := " --server-name collector.test --ca-file "+certificate, " --cert-file "+certificate+" --key-file "+key
		ctl.expect("wait"+trust+identity, 0, `^ok\n$`)
		ctl.expect("status --insecure-skip-verify"+identity, 0, `^ok for`)
		ctl.expect("probe"+identity, 1, `is not trusted .* --ca-file`)
		// Under TLS 1.3, the server's reset can overtake its reason.
		ctl.expect("probe"+trust, 1, `check --cert-file|no answer from`)
		ctl.expect("probe", 1, `uses TLS|no answer from`)
	})
	t.Run("contrib's endpoint, which answers 200 on every path", func(t *testing.T) {
		t.Parallel()
		config := strings.ReplaceAll(readyctlConfig(readyctlOnHTTP, ""), "readiness", "health_check")
		ctl := readyctlAt{t, harness.Start(t, config, harness.Options{Contrib: true}).AwaitReady().Address("http")}
		for command, code := range map[string]int{"probe": 1, "status": 3, "watch": 3} {
			ctl.expect(command, code, `^readyctl: .* as the readiness extension does \(200 OK.*\n$`)
		}
	})
}

// readyctlCertificate writes one self-signed certificate that serves as authority, server and client.
func readyctlCertificate(t *testing.T) (certificatePath, keyPath string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{"collector.test"}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	write := func(kind string, content []byte) string {
		path := filepath.Join(t.TempDir(), "pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	return write("CERTIFICATE", certificate), write("PRIVATE KEY", key)
}
