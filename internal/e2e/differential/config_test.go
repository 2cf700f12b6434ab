package differential

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/e2e/harness"
)

func configSecrets(t *testing.T) {
	config := with(`{http: {endpoint: "{{http}}", config: {enabled: true}}}`, `
receivers: {script/a: {}}
processors: {batch: {timeout: 5s}}
exporters:
  script/out: {}
  otlp_http/literal: {endpoint: "https://ann:secret-in-url@example.com", headers: {key: secret-marked}}
  otlp_http/variables:
    endpoint: https://example.com/${env:TENANT}
    timeout: ${env:TIMEOUT}
    encoding: json
    headers: {a: "${env:TENANT}", b: secret-marked}
  otlp_http/whole: ${env:BLOCK}`, onePipeline)
	env := []string{"TENANT=secret-expanded", "TIMEOUT=7777s", `BLOCK={endpoint: "https://example.com/secret-block"}`}
	p := pair{
		t:       t,
		contrib: startSide(t, config, harness.Options{Contrib: true, Args: v2.contrib, Env: env}),
		ours:    startSide(t, config, harness.Options{Env: env}),
	}.up("/config")
	theirs, ours := p.contrib.ask(http.MethodGet, "http", "/config"), p.ours.ask(http.MethodGet, "http", "/config")
	assert.Equal(t, theirs.ContentType, ours.ContentType)
	for _, secret := range []string{"secret-in-url", "secret-expanded", "secret-block", "7777000000000"} {
		assert.Contains(t, theirs.Body, secret)
		assert.NotContains(t, ours.Body, secret)
	}
	assert.NotContains(t, ours.Body, "secret-marked")

	var want, got map[string]map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(theirs.Body), &want))
	require.NoError(t, json.Unmarshal([]byte(ours.Body), &got))
	assert.Len(t, got, len(want))
	assert.Contains(t, string(got["processors"]["batch"]), `"timeout":5000000000`)
	for _, section := range []string{"receivers", "processors", "connectors"} {
		assert.Equal(t, want[section], got[section], section)
	}
	assert.JSONEq(t, string(want["service"]["pipelines"]), string(got["service"]["pipelines"]))
	assert.JSONEq(t, `{"endpoint":"[REDACTED]","timeout":"[REDACTED]","encoding":"json","headers":"[REDACTED]"}`, string(got["exporters"]["otlp_http/variables"]))
	assert.Contains(t, string(got["exporters"]["otlp_http/literal"]), `"endpoint":"https://ann:xxxxx@example.com"`)
}
