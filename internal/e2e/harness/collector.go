package harness

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Patience is how long anything is waited for. It is no speed target: a busy machine must pass.
const Patience = 60 * time.Second

// baseConfig lies under every test's config. It lets collectors run side by side, and their logs be read.
const baseConfig = `
service:
  telemetry:
    logs: {encoding: json, sampling: {enabled: false}}
    metrics:
      readers:
        - pull: {exporter: {prometheus: {host: 127.0.0.1, port: {{metrics.port}},
                 without_scope_info: true, without_type_suffix: true, without_units: true}}}
`

// Options adjust Start. The zero value runs TestCollector.
type Options struct {
	// Binary is the path of another collector.
	Binary string
	// Wrapper is a command that the collector's is appended to, and which must exec it.
	Wrapper []string
	Args    []string
	Env     []string
	// Contrib makes the type health_check contrib's. Its leaks and panics then fail no test.
	Contrib bool
}

// Collector is a running collector.
type Collector struct {
	tb             testing.TB
	command        *exec.Cmd
	configPath     string
	controlled     bool // it is TestCollector
	stdout, stderr output
	exited         chan struct{}
	handlesSignals sync.Once

	mu        sync.Mutex // guards addresses
	addresses map[string]string
}

// Start runs a collector, and does not wait for it. In config, {{name}} stands for a free loopback
// address and {{name.port}} for its port. The methods that speak HTTP go to {{http}}.
//
// When the test ends the collector is stopped, and a race, a panic or a leaked goroutine fails the test.
func Start(tb testing.TB, config string, options ...Options) *Collector {
	tb.Helper()
	var option Options
	if len(options) > 0 {
		option = options[0]
	}
	controlled := option.Binary == ""
	if controlled {
		option.Binary = Binary(tb, TestCollector)
	}
	folder := tb.TempDir()
	c := &Collector{tb: tb, controlled: controlled, configPath: filepath.Join(folder, "config.yaml"), exited: make(chan struct{}), addresses: map[string]string{}}
	basePath := filepath.Join(folder, "base.yaml")
	c.write(basePath, baseConfig)
	c.write(c.configPath, config)

	args := append(append(option.Wrapper, option.Binary, "--config", basePath, "--config", c.configPath), option.Args...)
	c.command = exec.Command(args[0], args[1:]...)
	c.command.Stdout, c.command.Stderr = &c.stdout, &c.stderr
	c.command.Env = append(os.Environ(), "KUBERNETES_SERVICE_HOST=", "GORACE=atexit_sleep_ms=0", "TESTCOL_CONTROL="+c.Address("control"))
	if option.Contrib {
		c.command.Env = append(c.command.Env, "TESTCOL_CONTRIB=1")
	}
	c.command.Env = append(c.command.Env, option.Env...)
	dieWithParent(c.command)
	require.NoError(tb, c.command.Start())
	go func() {
		defer close(c.exited)
		_ = c.command.Wait() // Wait reads the exit code
	}()
	tb.Cleanup(func() { c.finish(!option.Contrib) })
	return c
}

func (c *Collector) finish(strict bool) {
	_ = c.command.Process.Signal(syscall.SIGTERM) // it may have exited
	select {
	case <-c.exited:
	case <-time.After(Patience):
		_ = c.command.Process.Signal(syscall.SIGQUIT)
		<-c.exited
		c.tb.Error("the collector did not stop")
	}
	log := withoutKnownRaces(c.Stderr())
	for _, sign := range []string{"WARNING: DATA RACE", "panic: ", "panic serving", "fatal error: ", "LEAKED GOROUTINES"} {
		assert.False(c.tb, strict && strings.Contains(log, sign), "the collector's log has %q", sign)
	}
	if c.tb.Failed() {
		c.tb.Logf("the end of the collector's log:\n%s", log[max(0, len(log)-12_000):])
	}
}

var placeholder = regexp.MustCompile(`\{\{(\w+)(\.port)?\}\}`)

func (c *Collector) write(path, config string) {
	config = placeholder.ReplaceAllStringFunc(config, func(text string) string {
		parts := placeholder.FindStringSubmatch(text)
		address := c.Address(parts[1])
		if parts[2] != "" {
			return address[strings.LastIndex(address, ":")+1:]
		}
		return address
	})
	require.NoError(c.tb, os.WriteFile(path+".new", []byte(config), 0o600))
	require.NoError(c.tb, os.Rename(path+".new", path))
}

// Address returns the host:port that {{name}} stands for.
func (c *Collector) Address(name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.addresses[name] == "" {
		c.addresses[name] = FreeAddress(c.tb)
	}
	return c.addresses[name]
}

// PID returns the collector's process id.
func (c *Collector) PID() int { return c.command.Process.Pid }

// Signal sends a signal, once the collector has first started: before that it handles none.
func (c *Collector) Signal(signal syscall.Signal) {
	c.tb.Helper()
	c.handlesSignals.Do(c.awaitSignalHandlers)
	require.NoError(c.tb, c.command.Process.Signal(signal))
}

// awaitSignalHandlers covers the moment between the log's word that all is ready and the collector's
// main loop, in which a signal would kill it.
func (c *Collector) awaitSignalHandlers() {
	c.AwaitLog("Everything is ready", 1)
	if !c.controlled {
		time.Sleep(time.Second) // another binary has no way to tell
		return
	}
	c.Await("the main loop", func() bool {
		_, stacks := Fetch(http.MethodPost, "http://"+c.Address("control")+"/goroutines", nil)
		return strings.Contains(stacks, "otelcol.(*Collector).Run") && !strings.Contains(stacks, "setupConfigurationComponents") &&
			strings.Contains(stacks, "os/signal.loop") && !strings.Contains(stacks, "os/signal.Notify")
	})
}

// Reload replaces the config and sends SIGHUP. It does not wait.
func (c *Collector) Reload(config string) {
	c.tb.Helper()
	c.handlesSignals.Do(c.awaitSignalHandlers) // or the first start might read the new config
	c.write(c.configPath, config)
	c.Signal(syscall.SIGHUP)
}

// Stop sends SIGTERM, and returns the exit code.
func (c *Collector) Stop() int {
	c.tb.Helper()
	c.Signal(syscall.SIGTERM)
	return c.Wait()
}

// Kill ends a collector that cannot stop.
func (c *Collector) Kill() {
	_ = c.command.Process.Kill()
	<-c.exited
}

// Wait returns the exit code, once there is one.
func (c *Collector) Wait() int {
	c.tb.Helper()
	select {
	case <-c.exited:
	case <-time.After(Patience):
		c.tb.Fatal("the collector did not exit")
	}
	return c.command.ProcessState.ExitCode()
}

// Exited reports whether the process has ended.
func (c *Collector) Exited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// Stderr returns the collector's log so far.
func (c *Collector) Stderr() string { return c.stderr.String() }

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
