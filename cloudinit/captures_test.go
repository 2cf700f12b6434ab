//go:build unix

package cloudinit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/systemd"
)

// capture is one moment of a real boot. See testdata/captures/README.md.
type capture struct {
	Truth string `json:"truth"`
	Want  struct {
		WithSystemd [2]string `json:"with_systemd"`
		FilesOnly   [2]string `json:"files_only"`
	} `json:"want"`
	Files map[string]string `json:"files"`
	Links map[string]string `json:"links"`
	Units map[string]struct {
		LoadState, ActiveState, Job, SystemState string
	} `json:"units"`
	Upstream struct {
		Stdout map[string]json.RawMessage `json:"stdout"`
	} `json:"upstream"`
}

func loadCaptures(tb testing.TB) map[string]capture {
	names, err := filepath.Glob("../testdata/captures/*.json")
	require.NoError(tb, err)
	require.NotEmpty(tb, names)
	captures := map[string]capture{}
	for _, name := range names {
		data, err := os.ReadFile(name)
		require.NoError(tb, err)
		var c capture
		require.NoError(tb, json.Unmarshal(data, &c), name)
		captures[filepath.Base(name)] = c
	}
	return captures
}

func (c capture) host(t *testing.T) host {
	h := newHost(t)
	for name, content := range c.Files {
		h.write(name, content)
	}
	for name, target := range c.Links {
		h.link(name, target)
	}
	return h
}

func (c capture) systemd() systemd.State {
	state := systemd.State{System: c.Units["_system"].SystemState, Units: map[string]systemd.Unit{}}
	for name, unit := range c.Units {
		state.Units[name] = systemd.Unit{LoadState: unit.LoadState, ActiveState: unit.ActiveState, HasJob: unit.Job != ""}
	}
	return state
}

func TestEveryCaptureGetsItsVerdict(t *testing.T) {
	words := func(v health.CloudInit) [2]string { return [2]string{string(v.Running), string(v.Condition)} }
	for name, c := range loadCaptures(t) {
		t.Run(name, func(t *testing.T) {
			h := c.host(t)
			assert.Equal(t, c.Want.FilesOnly, words(h.read()), "from files: %s", c.Truth)
			assert.Equal(t, c.Want.WithSystemd, words(h.readWith(c.systemd())), "with systemd: %s", c.Truth)
		})
	}
}

func TestJSONHasUpstreamsKeysAndRoundTrips(t *testing.T) {
	for name, c := range loadCaptures(t) {
		t.Run(name, func(t *testing.T) {
			verdict := c.host(t).readWith(c.systemd())
			data, err := json.Marshal(verdict)
			require.NoError(t, err)
			var ours map[string]json.RawMessage
			require.NoError(t, json.Unmarshal(data, &ours))
			for key := range c.Upstream.Stdout {
				if key != "schemas" && key != "_schema_version" { // Upstream dropped these in 23.4.
					assert.Contains(t, ours, key)
				}
			}
			var back health.CloudInit
			require.NoError(t, json.Unmarshal(data, &back))
			assert.Equal(t, verdict, back)
		})
	}
}

func TestValuesAgreeWithUpstreamWhereItIsRight(t *testing.T) {
	captures := loadCaptures(t)
	modern := []string{
		"status", "extended_status", "boot_status_code", "datasource", "detail", "errors", "stage",
		"init-local", "init", "modules-config", "modules-final",
	}
	for name, keys := range map[string][]string{
		"25.1.4-clean-done.json":              modern,
		"25.1.4-degraded-done.json":           modern,
		"25.1.4-earlyerror-running.json":      modern,
		"25.1.4-runcmdfail-done.json":         modern,
		"25.1.4-stages-afterlocal.json":       modern,
		"25.1.4-disabledcmdline-settled.json": {"status", "extended_status", "boot_status_code", "datasource", "last_update"},
		"22.4.2-runcmdfail-done.json":         {"status", "boot_status_code", "datasource", "errors", "last_update"},
	} {
		t.Run(name, func(t *testing.T) {
			data, err := json.Marshal(captures[name].host(t).read())
			require.NoError(t, err)
			var ours map[string]json.RawMessage
			require.NoError(t, json.Unmarshal(data, &ours))
			for _, key := range keys {
				assert.JSONEq(t, string(captures[name].Upstream.Stdout[key]), string(ours[key]), key)
			}
		})
	}
}
