package statuspage

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/colconfig"
	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }

func get(layout map[string]colconfig.Pipeline, target string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	New(func() map[string]colconfig.Pipeline { return layout }).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, target, nil))
	return answer
}

func TestThePolicyAllowsOnlyThePagesOwnScriptAndStyle(t *testing.T) {
	answer := get(nil, "/statusz")
	policy := answer.Header().Get("Content-Security-Policy")
	for _, tag := range []string{"script", "style"} {
		inline := regexp.MustCompile(`(?s)<`+tag+`[^>]*>(.*?)</`+tag).FindAllStringSubmatch(answer.Body.String(), -1)
		require.Len(t, inline, 1)
		assert.Contains(t, policy, "; "+tag+"-src "+hashSource(inline[0][1])+";")
	}
	assert.Regexp(t, `^default-src 'none';`, policy)
	assert.NotContains(t, answer.Body.String(), "://")
}

func TestEveryScriptIsInThePage(t *testing.T) {
	embedded, err := fs.Glob(files, "page/*.js")
	require.NoError(t, err)
	for i := range embedded {
		embedded[i] = path.Base(embedded[i])
	}
	assert.ElementsMatch(t, embedded, scripts)
}

func TestLayoutIsJSONAndStaysOutOfThePage(t *testing.T) {
	assert.Equal(t, "null\n", get(nil, "/statusz?layout").Body.String())

	layout := map[string]colconfig.Pipeline{"logs/<b>": {Receivers: []string{"otlp"}, Exporters: []string{"z", "a"}}}
	answer := get(layout, "/statusz?layout")
	assert.Equal(t, "application/json", answer.Header().Get("Content-Type"))
	assert.JSONEq(t, `{"logs/<b>": {"receivers": ["otlp"], "processors": null, "exporters": ["z", "a"]}}`, answer.Body.String())
	assert.Equal(t, get(nil, "/statusz").Body.String(), get(layout, "/statusz?q=<b>").Body.String())
}
