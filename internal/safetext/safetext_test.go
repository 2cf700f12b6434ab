package safetext

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }

func TestMessageMasksSecretsInURLs(t *testing.T) {
	for text, want := range map[string]string{
		"dial tcp 127.0.0.1:4317: refused":                     "dial tcp 127.0.0.1:4317: refused",
		"see https://example.com:8443/a/b, then retry":         "see https://example.com:8443/a/b, then retry",
		"postgres://app:hunter2@db:5432/x":                     "postgres://app:xxxxx@db:5432/x",
		"amqp://app:p@ss/w?rd@mq/ down":                        "amqp://app:xxxxx down",
		`Post "https://h:4318/v1?user=a@b.c&key=hunter2": EOF`: `Post "https://h:xxxxx": EOF`,
		"http://[::1]/x?user=a@b&key=hunter2":                  "http://[:xxxxx",
		"https://o'b:hunter2@h/":                               "https://o'b:xxxxx@h/",
		"redis://:hunter2@cache":                               "redis://:xxxxx@cache",
		"https://token123@git.example/repo":                    "https://xxxxx@git.example/repo",
		`Post "https://h/v1?key=hunter2&a=b": EOF`:             `Post "https://h/v1?xxxxx": EOF`,
		"['curl', 'http://h/?sig=hunter2'] and ftp://u:p@":     "['curl', 'http://h/?xxxxx'] and ftp://u:xxxxx@",
		"is it up? maybe":                                      "is it up? maybe",
		"bad \xff byte":                                        "bad \uFFFD byte",
	} {
		assert.Equal(t, want, Message(text))
	}
}

func TestMessageIsCutOnlyPastTheLimit(t *testing.T) {
	atLimit := strings.Repeat("é", MaxMessage/2)
	assert.Equal(t, atLimit, Message(atLimit))

	cut := Message(atLimit + "x")
	assert.LessOrEqual(t, len(cut), MaxMessage)
	assert.True(t, strings.HasSuffix(cut, cutMark))
}

func TestAPasswordThatOutrunsTheScanIsDropped(t *testing.T) {
	assert.NotContains(t, Message("http://u:"+strings.Repeat("hunter2", maxScanned)+"@h"), "hunter2")
}

func TestMessageIsBoundedValidAndStable(t *testing.T) {
	pieces := rapid.SampledFrom([]string{" http://u:hunter2@h/p?k=hunter2 ", " ", "é", "\xff", "x", strings.Repeat("a", 1011)})
	rapid.Check(t, func(t *rapid.T) {
		got := Message(strings.Join(rapid.SliceOfN(pieces, 0, 80).Draw(t, "pieces"), ""))
		require.LessOrEqual(t, len(got), MaxMessage)
		require.True(t, utf8.ValidString(got))
		require.NotContains(t, got, "hunter")
		require.Equal(t, got, Message(got))
	})
}

func TestLineSpellsOutWhatDoesNotPrint(t *testing.T) {
	assert.Equal(t, "naïve 'text' \\ ok", Line("naïve 'text' \\ ok"))
	assert.Equal(t, `a\nb\x1b[2J\u202e\u009b`+"\uFFFD", Line("a\nb\x1b[2J\u202e\u009b\x9b"))
}
