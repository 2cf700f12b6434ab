// Package statuspage serves /statusz, the page for people. The page is the same for every collector,
// and draws what it fetches from /v1/status, /v1/events and /statusz?layout.
package statuspage

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/readiness/readiness/internal/colconfig"
)

//go:embed page
var files embed.FS

// scripts are joined into one module, in this order.
var scripts = []string{
	"dom.js", "words.js", "verdict.js", "pipelines.js", "detail.js", "cloudinit.js", "changes.js", "collector.js", "main.js",
}

// New returns the page's handler. layout gives nil until the collector has shown its config.
func New(layout func() map[string]colconfig.Pipeline) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		if r.URL.Query().Has("layout") {
			header.Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(layout()) // a client that has left needs no answer
			return
		}
		html, policy := page()
		header.Set("Content-Type", "text/html; charset=utf-8")
		header.Set("Content-Security-Policy", policy)
		header.Set("Referrer-Policy", "no-referrer")
		_, _ = io.WriteString(w, html)
	})
}

// page is built at its first request, which most collectors never get.
var page = sync.OnceValues(func() (html, policy string) {
	style, script := join("page.css"), join(scripts...)
	html = strings.NewReplacer("{{style}}", style, "{{script}}", script).Replace(join("page.html"))
	// Trusted types with no policy make it an error for the script to parse any text as HTML.
	return html, "default-src 'none'; script-src " + hashSource(script) + "; style-src " + hashSource(style) +
		"; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'" +
		"; require-trusted-types-for 'script'; trusted-types 'none'"
})

func join(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, err := files.ReadFile("page/" + name)
		if err != nil {
			panic(err) // the names are fixed at build time
		}
		text.Write(content)
	}
	// A browser hashes the text without the carriage returns that a checkout on Windows adds.
	return strings.ReplaceAll(text.String(), "\r", "")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
