package healthcheck

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"go.opentelemetry.io/collector/extension/extensiontest"

	"github.com/readiness/readiness/extension"
)

var (
	_ extensioncapabilities.ComponentStatusWatcher = (*healthCheck)(nil)
	_ extensionmiddleware.HTTPServer               = (*healthCheck)(nil)
)

type hostWith map[component.ID]component.Component

func (h hostWith) GetExtensions() map[component.ID]component.Component { return h }

func TestOtherComponentsFindTheEngine(t *testing.T) {
	factory := NewFactory()
	settings := extensiontest.NewNopSettings(factory.Type())
	created, err := factory.Create(t.Context(), settings, configOf(t, "endpoint: 127.0.0.1:0"))
	require.NoError(t, err)
	host := hostWith{settings.ID: created}
	require.NoError(t, created.Start(t.Context(), host))
	defer func() { assert.NoError(t, created.Shutdown(t.Context())) }()

	client, err := extension.Find(host)
	require.NoError(t, err)
	assert.False(t, client.Snapshot().Probes.Ready)
	require.NoError(t, created.(extensioncapabilities.PipelineWatcher).Ready())
	assert.True(t, client.Snapshot().Probes.Ready)
}
