package listen

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/config/confignet"
)

func tcp(endpoint string) confignet.AddrConfig {
	return confignet.AddrConfig{Endpoint: endpoint, Transport: confignet.TransportTypeTCP}
}

func unix(path string) confignet.AddrConfig {
	return confignet.AddrConfig{Endpoint: path, Transport: confignet.TransportTypeUnix}
}

func TestValidate(t *testing.T) {
	for _, good := range []confignet.AddrConfig{tcp("localhost:1"), tcp(":13133"), tcp("[::]:0"), tcp("[10.0.0.7]:13133"), unix("/run/a.sock")} {
		require.NoError(t, Validate(good))
	}
	for endpoint, want := range map[string]string{
		"fd00::7:13133":      `as in "[fd00::7]:13133"`,
		":::9000":            `as in "[::]:9000"`,
		"::1":                `as in "[::1]:13133"`,
		"[fd00::7]":          `as in "[fd00::7]:13133"`,
		"13133":              "is not host:port",
		"localhost:70000":    "0 to 65535",
		"localhost:":         "0 to 65535",
		"http://localhost:1": "use just host:port",
		"unix:///run/a.sock": "endpoint: /run/a.sock and transport: unix",
		"/run/a.sock":        "transport: unix",
	} {
		require.ErrorContains(t, Validate(tcp(endpoint)), want)
	}
	assert.ErrorContains(t, Validate(confignet.AddrConfig{Endpoint: ":1", Transport: confignet.TransportTypeUDP}), "use tcp")
}

func TestIsLocal(t *testing.T) {
	for endpoint, want := range map[string]bool{
		"localhost:1": true, "127.0.0.9:1": true, "[::1]:1": true, ":1": false, "0.0.0.0:1": false, "localhost.example:1": false,
	} {
		assert.Equal(t, want, IsLocal(tcp(endpoint)), endpoint)
	}
	assert.True(t, IsLocal(unix("a.sock")))
}

func TestCollide(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"localhost:1", "127.0.0.1:1"}: true, {":1", "[::1]:1"}: true,
		{"127.0.0.1:1", "127.0.0.2:1"}: false, {":1", ":2"}: false, {":0", ":0"}: false, {"", ""}: false,
	} {
		assert.Equal(t, want, Collide(tcp(pair[0]), tcp(pair[1])), pair)
	}
	assert.True(t, Collide(unix("a"), unix("a")))
}

func TestOnlyADeadSocketIsReplaced(t *testing.T) {
	addr := unix(filepath.Join(t.TempDir(), "s"))
	first, err := Open(t.Context(), addr, addr.Listen)
	require.NoError(t, err)
	_, err = Open(t.Context(), addr, addr.Listen)
	require.ErrorContains(t, err, addr.Endpoint+" is taken")

	first.(*net.UnixListener).SetUnlinkOnClose(false) // as when the process is killed
	require.NoError(t, first.Close())
	second, err := Open(t.Context(), addr, addr.Listen)
	require.NoError(t, err)
	require.NoError(t, second.Close())

	require.NoError(t, os.WriteFile(addr.Endpoint, []byte("precious"), 0o600))
	_, err = Open(t.Context(), addr, addr.Listen)
	require.Error(t, err)
	assert.FileExists(t, addr.Endpoint)
}
