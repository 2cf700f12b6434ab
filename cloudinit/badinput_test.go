//go:build linux

package cloudinit

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

func assertUnknown(t *testing.T, verdict health.CloudInit, path, cause string) {
	t.Helper()
	assert.Equal(t, health.CloudInitUnknown, verdict.Running)
	assert.Equal(t, health.ConditionUnknown, verdict.Condition)
	assert.Contains(t, verdict.Summary(), path)
	assert.Contains(t, verdict.Summary(), cause)
}

func TestABadFileIsUnknownWithItsPathAndCause(t *testing.T) {
	holding := func(content string) func(host, string) {
		return func(h host, file string) { h.write(file, content) }
	}
	outside := filepath.Join(t.TempDir(), "outside.json")
	require.NoError(t, os.WriteFile(outside, []byte(allRan), 0o644))

	for _, bad := range []struct {
		name, cause string
		make        func(h host, file string)
	}{
		{"empty", "is empty", holding("")},
		{"cut", "unexpected end", holding(allRan[:len(allRan)-2])},
		{"zeroed", "not valid JSON", holding("\x00\x00\x00")},
		{"trailing text", "not valid JSON", holding(allRan + "}")},
		{"deeply nested", "exceeded max depth", holding(strings.Repeat("[", 1<<20))},
		{"endless values", "more than 50000 values", holding(`{"v1": {"errors": [` + strings.Repeat(`"\\",`, maxValues+1) + `""]}}`)},
		{"a list", "not an object", holding("[]")},
		{"null", `no "v1"`, holding("null")},
		{"another version", `no "v1"`, holding(`{"v2": {}}`)},
		{"errors as text", "v1.errors has the wrong type", holding(`{"v1": {"errors": "boom"}}`)},
		{"a time as text", "v1.init.start has the wrong type", holding(`{"v1": {"init": {"start": "now"}}}`)},
		{"an absurd time", "out of range", holding(`{"v1": {"init": {"start": 1e300}}}`)},
		{"oversized", "16 MiB", func(h host, file string) {
			h.write(file, allRan)
			require.NoError(h.t, os.Truncate(h.path(file), maxFileSize+1))
		}},
		{"a folder", "a folder", host.mkdir},
		{"a FIFO", "FIFO", func(h host, file string) { require.NoError(h.t, syscall.Mkfifo(h.path(file), 0o644)) }},
		{"dangling", "dangling", func(host, string) {}},
		{"a loop", "too many levels", func(h host, file string) { h.link(file, filepath.Base(file)) }},
		{"an absolute link out", "dangling", func(h host, file string) { h.link(file, outside) }},
		{"a relative link out", "dangling", func(h host, file string) { h.link(file, strings.Repeat("../", 30)+outside) }},
	} {
		for link, file := range map[string]string{statusLink: statusFile, resultLink: resultFile} {
			t.Run(bad.name+"/"+filepath.Base(file), func(t *testing.T) {
				h := newHost(t)
				h.finish()
				h.remove(file)
				bad.make(h, file)
				assertUnknown(t, h.read(), h.path(link), bad.cause)
			})
		}
	}
}

func TestAFileAtTheSizeLimitIsRead(t *testing.T) {
	h := newHost(t)
	h.finish()
	h.setResult(noError + strings.Repeat(" ", maxFileSize-len(noError)))
	assert.Equal(t, "done", h.read().ExtendedStatus)
}

func TestABadRootIsUnknown(t *testing.T) {
	h := newHost(t)
	assertUnknown(t, Read(t.Context(), h.path("absent")), h.path("absent/run"), "root_path")
	assertUnknown(t, Read(t.Context(), h.path("proc/cmdline")), h.path("proc/cmdline"), "not a directory")
	h.write(runFolder, "")
	assertUnknown(t, h.read(), h.path(statusLink), "not a directory")
}

func TestARelativeRootIsAccepted(t *testing.T) {
	h := newHost(t)
	h.finish()
	t.Chdir(h.path("run"))
	assert.Equal(t, "done", Read(t.Context(), "..").ExtendedStatus)
}

func TestADeniedFolderIsUnknown(t *testing.T) {
	h := newHost(t)
	h.finish()
	require.NoError(t, os.Chmod(h.root, 0o755))
	require.NoError(t, os.Chmod(h.path(runFolder), 0))
	t.Cleanup(func() { require.NoError(t, os.Chmod(h.path(runFolder), 0o755)) })

	verdicts := make(chan health.CloudInit)
	go func() {
		// Root is denied nothing, so this thread gives up its rights over files.
		// Left locked, it ends with the goroutine.
		runtime.LockOSThread()
		if os.Geteuid() == 0 {
			assert.NoError(t, syscall.Setfsuid(65534))
		}
		verdicts <- h.read()
	}()
	assertUnknown(t, <-verdicts, h.path(statusLink), "permission denied")
}

func TestUnknownKeysAndNullsAreAccepted(t *testing.T) {
	h := newHost(t)
	h.setStatus(`{"v2": 1, "v1": {"datasource": null, "stage": null, "future": [1], "modules-init": null, "init": null,
		"init-local": {"start": 1, "finished": 2, "errors": [null], "recoverable_errors": {"WARNING": null}, "more": {}},
		"modules-config": {"errors": null, "recoverable_errors": null}}}`)
	assert.Equal(t, "running", h.read().ExtendedStatus)
}

func TestMessagesAreMaskedDistinctAndBounded(t *testing.T) {
	many := make([]string, 1000)
	levels := map[string][]string{}
	for i := range many {
		many[i] = fmt.Sprintf("error %d", i)
		levels[fmt.Sprintf("LEVEL%03d", i)] = []string{"warning"}
	}
	stage, err := json.Marshal(map[string]any{"start": 1, "errors": many, "recoverable_errors": levels})
	require.NoError(t, err)
	h := newHost(t)
	h.setStatus(status("", string(stage), string(stage), `{"errors": ["GET https://me:hunter2@host/?key=hunter2"]}`))

	verdict := h.read()
	assert.Equal(t, append(many[:maxMessages], "… 968 more [cut]", "GET https://me:xxxxx@host/?xxxxx"), verdict.Errors)
	assert.Len(t, verdict.RecoverableErrors, maxMessages)
	assert.Equal(t, []string{"warning", "… 968 more [cut]"}, verdict.RecoverableErrors["LEVEL031"])
}

func TestLongMessagesAreCutWithoutCountingTheirCommas(t *testing.T) {
	long := strings.Repeat(`\",`, maxRawBytes)
	h := newHost(t)
	h.setResult(`{"v1": {"errors": ["` + long + `", "second ` + long + `"]}}`)

	errs := h.read().Errors
	require.Len(t, errs, 2)
	assert.Regexp(t, `^",",.*\[cut\]$`, errs[0])
	assert.Equal(t, "… 1 more [cut]", errs[1])
}

func FuzzParseAndJudge(f *testing.F) {
	for _, c := range loadCaptures(f) {
		f.Add(c.Files[statusFile], c.Files[resultFile])
	}
	f.Add(`{"v1": {"stage": "\u001b[2J", "datasource": "x://u:p@h"}}`, `{"v1": {"errors": [null, "", "\ud800"]}}`)
	f.Fuzz(func(t *testing.T, statusText, resultText string) {
		var seen evidence
		var err error
		seen.status, err = parseRecord([]byte(statusText))
		require.Equal(t, err != nil, seen.status == nil)
		seen.result, _ = parseRecord([]byte(resultText))

		verdict := seen.judge()
		if seen.result == nil {
			require.Equal(t, Waiting, Finished.Judge(verdict), "without systemd, only a result ends a run")
		}
		require.NotContains(t, verdict.Summary(), "\n")

		texts := append([]string{verdict.Detail, verdict.Datasource, string(verdict.Stage)}, verdict.Errors...)
		for level, warnings := range verdict.RecoverableErrors {
			texts = append(append(texts, level), warnings...)
		}
		for _, text := range texts {
			require.True(t, utf8.ValidString(text))
			require.LessOrEqual(t, len(text), safetext.MaxMessage)
		}

		data, err := json.Marshal(verdict)
		require.NoError(t, err)
		var back health.CloudInit
		require.NoError(t, json.Unmarshal(data, &back))
		require.Equal(t, verdict, back)
	})
}
