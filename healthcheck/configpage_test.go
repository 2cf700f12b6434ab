package healthcheck

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
)

func fetch(page *configPage) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	page.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/config", nil))
	return response
}

func TestTheConfigShowsNoSecret(t *testing.T) {
	for name, test := range map[string]struct{ written, effective, want string }{
		"defaults stay without a variable": {
			`{a: {timeout: 5s}}`, `{a: {timeout: 5000000000, size: 9007199254740993}}`, `{"a":{"size":9007199254740993,"timeout":5000000000}}`,
		},
		"a variable leaves other components alone": {
			`{a: {user: "${env:U}", level: basic, "on": true}, b: }`, `{a: {user: SECRET, level: Basic, "on": true}, b: {size: 1}}`,
			`{"a":{"level":"Basic","on":true,"user":"[REDACTED]"},"b":{"size":1}}`,
		},
		"a number":        {`{a: {pin: "${env:P}"}}`, `{a: {pin: 1234}}`, `{"a":{"pin":"[REDACTED]"}}`},
		"a whole block":   {`{a: "${file:a}"}`, `{a: {SECRET: 1}}`, `{"a":"[REDACTED]"}`},
		"a whole section": {`"${file:a}"`, `{a: {user: SECRET}}`, `"[REDACTED]"`},
		"a value that is moved": {
			`{a: {old: "${env:P}", login: {user: ann}}}`, `{a: {login: {user: ann, pass: SECRET}}}`, `{"a":{"login":{"user":"ann"}}}`,
		},
		"a value that replaces a literal": {
			`{a: {old: "${env:P}", pass: none}}`, `{a: {pass: SECRET}}`, `{"a":{"pass":"[REDACTED]"}}`,
		},
		"a list that is sorted": {`{a: {l: [z, "${env:P}"]}}`, `{a: {l: [SECRET, z]}}`, `{"a":{"l":["[REDACTED]","[REDACTED]"]}}`},
		"an id that is renamed": {`{"a/ x": {user: "${env:U}"}}`, `{a/x: {user: SECRET}}`, `{"a/x":{}}`},
		"a literal that its component hides in its own way": {
			`{a: {host: "${env:H}", credentials: SECRET}}`, `{a: {host: h, credentials: <secret>}}`, `{"a":{"credentials":"[REDACTED]","host":"[REDACTED]"}}`,
		},
		"URLs": {
			`{}`, `{a: {urls: ["postgres://ann:SECRET@db/x", "https://h/?key=SECRET"], "https://ann:SECRET@h": 1}}`,
			`{"a":{"https://ann:xxxxx@h":1,"urls":["postgres://ann:xxxxx@db/x","https://h/?xxxxx"]}}`,
		},
		"unmarked keys": {
			`{}`, `{a: {client_secret: SECRET, token: "", token_file: /t, headers: [{name: key, value: SECRET}]}}`,
			`{"a":{"client_secret":"[REDACTED]","headers":[{"name":"key","value":"[REDACTED]"}],"token":"","token_file":"/t"}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			page := &configPage{}
			require.NoError(t, page.publish(extensioncapabilities.NewConfigSnapshot(confOf(t, "exporters: "+test.effective), confOf(t, "exporters: "+test.written))))
			want := `{"exporters":` + test.want + "}"
			assert.Equal(t, want, fetch(page).Body.String()) // as text, so that a rounded number shows
		})
	}
}

func TestAConfigThatCannotBeCheckedIsNotShown(t *testing.T) {
	page := &configPage{}
	require.Error(t, page.publish(extensioncapabilities.NewConfigSnapshot(confOf(t, "exporters: {a: {user: SECRET}}"), nil)))
	response := fetch(page)
	assert.Equal(t, http.StatusServiceUnavailable, response.Code)
	assert.Empty(t, response.Body.String())
}
