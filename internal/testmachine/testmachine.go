// Package testmachine lays out cloud-init's files under a temporary root, as cloud-init writes them.
package testmachine

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Machine is a root on which cloud-init is enabled. It has no systemd to ask.
type Machine struct {
	Root string
	tb   testing.TB
}

// New returns a machine on which cloud-init has not started.
func New(tb testing.TB) *Machine {
	m := &Machine{Root: tb.TempDir(), tb: tb}
	for _, folder := range []string{"run/cloud-init", "var/lib/cloud/data"} {
		require.NoError(tb, os.MkdirAll(filepath.Join(m.Root, folder), 0o755))
	}
	require.NoError(tb, os.WriteFile(filepath.Join(m.Root, "run/cloud-init/enabled"), nil, 0o644))
	return m
}

const status = `{"v1": {"datasource": "DataSourceNoCloud", "stage": %s,
 "init-local": {"start": 4.1, "finished": 4.9, "errors": [], "recoverable_errors": {}},
 "init": {"start": 7.0, "finished": 9.5, "errors": [], "recoverable_errors": {}},
 "modules-config": {"start": 10.0, "finished": 11.2, "errors": [], "recoverable_errors": {}},
 "modules-final": {"start": 12.0, "finished": %s, "errors": %s, "recoverable_errors": {"WARNING": %s}}}}
`

// Run puts cloud-init in its last stage, taking away any result.
func (m *Machine) Run() *Machine {
	require.NoError(m.tb, os.RemoveAll(filepath.Join(m.Root, "run/cloud-init/result.json")))
	m.Write("status.json", fmt.Sprintf(status, `"modules-final"`, "null", "[]", "[]"))
	return m
}

// Succeed ends the run, with any warnings.
func (m *Machine) Succeed(warnings ...string) *Machine { return m.finish(nil, warnings) }

// Fail ends the run with errors.
func (m *Machine) Fail(errs ...string) *Machine { return m.finish(errs, nil) }

func (m *Machine) finish(errs, warnings []string) *Machine {
	m.Write("status.json", fmt.Sprintf(status, "null", "18.0", m.list(errs), m.list(warnings)))
	m.Write("result.json", fmt.Sprintf(`{"v1": {"datasource": "DataSourceNoCloud", "errors": %s}}`, m.list(errs)))
	return m
}

func (m *Machine) list(messages []string) []byte {
	encoded, err := json.Marshal(append([]string{}, messages...))
	require.NoError(m.tb, err)
	return encoded
}

// Write replaces status.json or result.json by a rename, and then links it.
func (m *Machine) Write(name, content string) {
	path := filepath.Join(m.Root, "var/lib/cloud/data", name)
	require.NoError(m.tb, os.WriteFile(path+".new", []byte(content), 0o644))
	require.NoError(m.tb, os.Rename(path+".new", path))
	if err := os.Symlink("../../var/lib/cloud/data/"+name, filepath.Join(m.Root, "run/cloud-init", name)); !os.IsExist(err) {
		require.NoError(m.tb, err)
	}
}
