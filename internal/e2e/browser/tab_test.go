//go:build browser && unix

package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/testmain"
)

func TestMain(m *testing.M) { testmain.Run(m) }

// recordFaults runs in each document before its own script.
const recordFaults = `window.faults = [];
addEventListener("error", (e) => faults.push(e.error?.stack ?? e.message));
addEventListener("unhandledrejection", (e) => faults.push(String(e.reason)));
addEventListener("securitypolicyviolation", (e) => faults.push("blocked by " + e.effectiveDirective));`

// tab is a browser of its own with one page open.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func findChromium(t *testing.T) string {
	if path := os.Getenv("CHROMIUM"); path != "" {
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("Chromium is not on PATH: install it, or set CHROMIUM to its path")
	return ""
}

// open loads a page. A script error or a breach of its security policy fails the test.
func open(t *testing.T, url string) *tab {
	// chromedp adds --no-sandbox, as root only.
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)), chromedp.DisableGPU, chromedp.StartTimeout(2*harness.Patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(release)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	// The first call starts the browser, which lives as long as that call's context.
	_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: recordFaults})
	require.NoError(t, err)

	b := &tab{t, ctx}
	b.do(chromedp.EmulateViewport(1360, 900), chromedp.Navigate(url))
	t.Cleanup(func() { assert.Empty(t, eval[[]string](b, "faults")) })
	return b
}

func openStatusz(t *testing.T, c *harness.Collector) *tab {
	return open(t, "http://"+c.Address("http")+"/statusz")
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return result
}

func eval[T any](b *tab, expression string) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
}

func (b *tab) prefer(scheme string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	require.NoError(b.t, err)
}

// texts gives what a person can read in each visible match, with single spaces.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((n) => n.checkVisibility())
		.map((n) => n.innerText.replace(/\s+/g, " ").trim())`, selector))
}

// await waits until the texts, one on each line, match a pattern.
func (b *tab) await(selector, pattern string) {
	b.t.Helper()
	wanted, last, found := regexp.MustCompile(pattern), "", false
	defer func() {
		if !found {
			b.t.Logf("the last text: %.3000s", last)
		}
	}()
	harness.Await(b.t, selector+" to match "+pattern, func() bool {
		last = strings.Join(b.texts(selector), "\n")
		return wanted.MatchString(last)
	})
	found = true
}
