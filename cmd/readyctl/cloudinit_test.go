//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/readiness/readiness/health"
)

// capturedRoot lays out the files of a moment recorded from a real boot.
func capturedRoot(t *testing.T, name string) string {
	root := t.TempDir()
	layCapture(t, root, name)
	return root
}

func layCapture(t *testing.T, root, name string) {
	data, err := os.ReadFile("../../testdata/captures/" + name + ".json")
	require.NoError(t, err)
	var capture struct{ Files, Links map[string]string }
	require.NoError(t, json.Unmarshal(data, &capture))
	for file, content := range capture.Files {
		require.NoError(t, os.MkdirAll(filepath.Join(root, filepath.Dir(file)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, file), []byte(content), 0o644))
	}
	// The result's link comes last, as in a real boot.
	for _, link := range []string{"run/cloud-init/status.json", "run/cloud-init/result.json"} {
		if _, err := os.Lstat(filepath.Join(root, link)); err != nil && capture.Links[link] != "" {
			require.NoError(t, os.Symlink(capture.Links[link], filepath.Join(root, link)))
		}
	}
}

func runCloudInit(t *testing.T, root, args string) (code int, stdout, stderr string) {
	var out, errOut strings.Builder
	code = run(t.Context(), append([]string{"cloud-init", "--root", root}, strings.Fields(args)...), &out, &errOut)
	return code, out.String(), errOut.String()
}

func TestCloudInitAnswers(t *testing.T) {
	for _, c := range []struct {
		capture, args  string
		code           int
		stdout, stderr string
	}{
		{"25.1.4-clean-done", "status", 0, "status: done\n", ""},
		{"25.1.4-degraded-done", "status", 2, "status: done\n", ""},
		{"25.1.4-runcmdfail-done", "status -w", 1, "status: error\n", ""},
		{"25.1.4-cos-running", "status", 0, "status: running\n", "/run/dbus is not mounted"},
		{"22.4.2-disabledmarker-settled", "status --wait", 0, "status: disabled\n", ""},

		{"25.1.4-clean-done", "wait --timeout 1ns", 0, "cloud-init: done\n", ""},
		{"25.1.4-disabledmarker-settled", "wait", 0, "cloud-init: disabled\n", ""},
		{"25.1.4-degraded-done", "wait", 0, "cloud-init: degraded done\n", "DEPRECATED: Deprecated cloud-config"},
		{"25.1.4-degraded-done", "wait --ready-when clean", 1, "", "apt_update"},
		{"25.1.4-runcmdfail-done", "wait", 1, "", "stage modules-final: ('scripts-user'"},
		{"25.1.4-runcmdfail-done", "wait --ready-when finished", 0, "cloud-init: error - done\n", "scripts-user"},
		{"25.1.4-earlyerror-running", "wait --timeout 1ms", 124, "", "timed out after 1ms: cloud-init is running stage modules-final"},
		{"25.1.4-reboot-notstarted", "wait --timeout 1ms", 124, "", "has not started"},
		{"25.1.4-cos-running", "wait --ready-when always", 0, "cloud-init: running\n", ""},

		{"25.1.4-clean-done", "", exitUsage, "", `"status" or "wait"`},
		{"25.1.4-clean-done", "wiat", exitUsage, "", "unknown command"},
		{"25.1.4-clean-done", "status --format xml", exitUsage, "", "tabular, json or yaml"},
		{"25.1.4-clean-done", "wait --ready-when done", exitUsage, "", "succeeded, clean, finished or always"},
		{"25.1.4-clean-done", "wait --timeout -1s", exitUsage, "", "negative"},
	} {
		t.Run(c.capture+" "+c.args, func(t *testing.T) {
			code, stdout, stderr := runCloudInit(t, capturedRoot(t, c.capture), c.args)
			assert.Equal(t, c.code, code)
			assert.Equal(t, c.stdout, stdout)
			assert.Contains(t, stderr, c.stderr)
			assert.Equal(t, c.stderr == "", stderr == "", stderr)
		})
	}
}

func TestCloudInitUnknownNamesThePathAndNeverPasses(t *testing.T) {
	root := capturedRoot(t, "25.1.4-clean-done")
	require.NoError(t, os.RemoveAll(filepath.Join(root, "var")))
	for args, want := range map[string]int{"status": 3, "wait --timeout 1ms --ready-when finished": 124} {
		code, _, stderr := runCloudInit(t, root, args)
		assert.Equal(t, want, code)
		assert.Contains(t, stderr, "run/cloud-init/status.json: a dangling link")
	}
}

// onFirstWrite is a standard error that acts when the command first speaks.
type onFirstWrite struct {
	strings.Builder
	act func()
}

func (w *onFirstWrite) Write(p []byte) (int, error) {
	if w.Len() == 0 {
		w.act()
	}
	return w.Builder.Write(p)
}

func TestCloudInitWaitFollowsTheBootAndMentionsSystemdOnce(t *testing.T) {
	root := capturedRoot(t, "25.1.4-stages-innetwork")
	stderr := &onFirstWrite{act: func() { layCapture(t, root, "25.1.4-stages-done") }}
	var stdout strings.Builder

	assert.Zero(t, run(t.Context(), []string{"cloud-init", "wait", "--root", root}, &stdout, stderr))
	assert.Equal(t, "cloud-init: done\n", stdout.String())
	assert.Regexp(t, `^readyctl: systemd was not asked[^\n\r]*\n$`, stderr.String())
}

func TestCloudInitLongStatus(t *testing.T) {
	_, stdout, _ := runCloudInit(t, capturedRoot(t, "22.4.2-earlyerror-running"), "status --long")
	assert.Regexp(t, `^status: error
extended_status: error - running
boot_status_code: enabled-by-generator
last_update: Fri, 25 Dec 2026 04:33:31 \+0000
detail: DataSourceNoCloud .*
errors:
	- \('bootcmd', .*
recoverable_errors: {}
running: running
condition: error
systemd: not asked: .*
stages:
	- init-local: 59ms
	- init: 150ms
	- modules-config: 181ms
	- modules-final: in progress
$`, stdout)
}

func TestCloudInitTextCannotDriveATerminal(t *testing.T) {
	const hostile = `\u001b[2J\u009b31m\u202e\u007f\r\udb40\udc01`
	root := capturedRoot(t, "25.1.4-clean-done")
	status := fmt.Sprintf(`{"v1": {"datasource": "%[1]s", "stage": %%s,
		"init": {"start": 1, "finished": 2, "errors": ["%[1]s"], "recoverable_errors": {"%[1]s": ["%[1]s"]}}}}`, hostile)
	for _, stage := range []string{"null", `"` + hostile + `"`} {
		require.NoError(t, os.WriteFile(filepath.Join(root, "var/lib/cloud/data/status.json"), fmt.Appendf(nil, status, stage), 0o644))
		for _, args := range []string{
			"status --long", "status --format json", "status --format yaml", "wait --timeout 1ms", "wait --ready-when always",
		} {
			_, stdout, stderr := runCloudInit(t, root, args)
			assert.Contains(t, stdout+stderr, "[2J", args)
			assert.False(t, strings.ContainsFunc(stdout+stderr, func(r rune) bool {
				return !unicode.IsGraphic(r) && r != '\n' && r != '\t'
			}), "%s: %q", args, stdout+stderr)
		}
	}
}

func TestCloudInitJSONAndYAMLKeepAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"no", "null", "false", "-----", "- a b", "1e3", " word "})).Draw(t, "text")
		verdict := health.CloudInit{
			Detail: text, RecoverableErrors: map[string][]string{"WARNING": {text}},
			Stages: []health.CloudInitStage{{Name: health.StageLocal, Start: 1798173210.181012}},
		}
		asJSON, err := cloudInitJSON(verdict)
		require.NoError(t, err)
		var back health.CloudInit
		require.NoError(t, json.Unmarshal([]byte(asJSON), &back))
		require.Equal(t, verdict, back)

		asYAML, err := cloudInitYAML(verdict)
		require.NoError(t, err)
		var fromJSON, fromYAML any
		require.NoError(t, json.Unmarshal([]byte(asJSON), &fromJSON))
		require.NoError(t, yaml.Unmarshal([]byte(asYAML), &fromYAML))
		require.Equal(t, fromJSON, fromYAML)
	})
}
