//go:build browser && unix

package browser

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/e2e/harness"
	"github.com/readiness/readiness/internal/e2e/testcol/scripted"
	"github.com/readiness/readiness/internal/testmachine"
)

var recovered = scripted.Event{Status: health.StatusOK}

func recoverable(message string) scripted.Event {
	return scripted.Event{Status: health.StatusRecoverableError, Error: message}
}

func permanent(message string) scripted.Event {
	return scripted.Event{Status: health.StatusPermanentError, Error: message}
}

func config(settings, processors string) string {
	return `
extensions:
  readiness: {endpoint: "{{http}}", ` + settings + `}
receivers: {script: }
processors: {batch/a: , batch/z: }
connectors: {forward: }
exporters: {script: , script/archive: }
service:
  extensions: [readiness]
  pipelines:
    traces: {receivers: [script], processors: [` + processors + `], exporters: [script, forward]}
    traces/archive: {receivers: [forward], exporters: [script/archive]}
    logs: {receivers: [script], exporters: [script]}`
}

func TestPageFollowsAFailureAndItsRecovery(t *testing.T) {
	c := harness.Start(t, config("probes: {ready: {fail_on: [{reasons: [recoverable_error], sources: ['*archive'], clear_after: 1h}]}}", "")).AwaitReady()
	c.Report("receiver:script", recoverable("before the page was open"), recovered)
	b := openStatusz(t, c)
	b.await("#verdict", `^OK for .* No problems\. ready passes live passes startup passes$`)
	b.await(".change", `receiver:script ok → recoverable_error in .* before the page was open`)

	c.Report("receiver:script", recoverable("slow"))
	b.await("#verdict", `^Degraded .* Still ready, with 1 problem\. ready passes`)
	b.await("#problems li", `^receiver:script recoverable_error fails no probe in logs, traces since .* slow$`)
	c.Report("receiver:script", recoverable("slower")) // no change is sent for a newer message
	b.await("#problems li", `slower$`)

	eval[bool](b, `getSelection().selectAllChildren(document.querySelector("#problems .message")), true`)
	c.Report("exporter:script/archive", recoverable("no disk"))
	b.await("#verdict", `^Failed .* because of exporter:script/archive\. ready fails live passes`)
	b.await("#problems li", `^exporter:script/archive recoverable_error fails ready in traces/archive .* no disk\nreceiver:script `)
	assert.Equal(t, "traces/archive failed not ready forward connector script/archive recoverable_error", b.texts("li.pipeline")[0])
	assert.Equal(t, "slower", eval[string](b, "getSelection().toString()"), "an update must not undo a selection")
	assert.Equal(t, "Failed · "+c.Address("http"), run(b, chromedp.Title()))

	c.Report("exporter:script/archive", recovered)
	b.await("#problems li", `^exporter:script/archive recoverable_error gone, but fails ready until clear_after runs out`)
	b.await(".change", `^.* exporter:script/archive recoverable_error → ok`)
	b.await(".change", `probe:ready pass → fail`)
}

func TestPageDrawsPipelinesAsConfiguredAcrossAReload(t *testing.T) {
	c := harness.Start(t, config("", "batch/z, batch/a")).AwaitReady()
	b := openStatusz(t, c)
	b.await(`[data-id="traces"] .lane`, `^script\nbatch/z batch/a\nscript forward connector$`)
	b.await(`[data-id="traces/archive"] .lane`, `^forward connector\n\nscript/archive$`)
	b.await("#extensions", `^readiness$`)
	b.await(".change", `collector starting → ok`)

	c.Reload(config("", "batch/a, batch/z"))
	b.await(`[data-id="traces"] .processors`, `^batch/a batch/z$`)
	b.await("#changes li", `(?s)collector starting → ok.*restarted or reloaded.*collector starting → ok`)
	b.await("#lost", `^$`)
}

func TestPageShowsCloudInitOnATimeBar(t *testing.T) {
	machine := testmachine.New(t)
	c := harness.Start(t, config(fmt.Sprintf("cloud_init: {root_path: %q}", machine.Root), ""))
	c.AwaitCode("/startupz", http.StatusOK)
	b := openStatusz(t, c)
	b.await("#cloud-init", `^Cloud-init not started`)

	machine.Run()
	b.await("#verdict", `^Starting .* waiting for cloud-init\.`)
	b.await(".stage", `^init-local 800ms\ninit 2.5s\nmodules-config 1.2s\nmodules-final in progress\n`)
	shoot(b, "starting")

	machine.Fail("scripts-user failed")
	b.await("#cloud-init", `error - done .* modules-final 6.0s, 1 error 0s 13.9s ERROR: scripts-user failed`)
	edges := eval[[]float64](b, `[...document.querySelectorAll(".bar")].flatMap((bar) => {
		const box = bar.getBoundingClientRect(), track = bar.parentNode.getBoundingClientRect();
		return [box.left, box.right].map((x) => 4.1 + 13.9 * (x - track.left) / track.width);
	})`)
	assert.InDeltaSlice(t, []float64{4.1, 4.9, 7, 9.5, 10, 11.2, 12, 18}, edges, 0.05)
}

func TestPageKeepsErrorTextAsText(t *testing.T) {
	const markup = `</script><img src=x onerror="document.title='ran'"><i>x</i>`
	machine := testmachine.New(t).Fail(markup)
	c := harness.Start(t, config(fmt.Sprintf("cloud_init: {root_path: %q, ready_when: always}", machine.Root), "")).AwaitReady()
	event := permanent(markup + "\u202e" + strings.Repeat("w", 5000))
	event.Attributes = map[string]any{markup: markup, "tries": 3}
	c.Report("receiver:script", event)

	b := openStatusz(t, c)
	for _, place := range []string{"#problems", "#changes", "#cloud-init"} {
		b.await(place, regexp.QuoteMeta(markup))
	}
	b.do(chromedp.Click(chromedp.CSS(`[data-id="logs"] .receivers .chip`)))
	b.await("#detail", `^receiver:script Close Reports permanent_error .* in logs `+regexp.QuoteMeta(markup+`\u{202e}`)+`w+ … \[cut\] `+
		regexp.QuoteMeta(markup+" "+markup)+` tries 3$`)
	shoot(b, "detail")
	b.do(chromedp.Click(chromedp.CSS("#detail button")))
	b.await("#detail", `^$`)
	assert.Zero(t, eval[int](b, `document.querySelectorAll("img, i").length`))

	for _, width := range []int64{1360, 390} {
		b.do(chromedp.EmulateViewport(width, 900))
		assert.Empty(t, eval[[]string](b, `[...document.querySelectorAll("html, .card, #diagram, #changes, #problems")]
			.filter((n) => n.scrollWidth > n.clientWidth).map((n) => n.id || n.tagName)`), "too wide for %d pixels", width)
	}
	shoot(b, "narrow")

	require.Empty(t, eval[[]string](b, "faults"))
	assert.Equal(t, "TypeError", eval[string](b, `try { document.body.innerHTML = "<i>x</i>"; "parsed" } catch (e) { e.name }`))
	harness.Await(t, "the policy to object", func() bool { return eval[int](b, "faults.splice(0).length") > 0 })
}

func TestPageSaysWhenItHasLostTheCollector(t *testing.T) {
	c := harness.Start(t, config("", "")).AwaitReady()
	b := openStatusz(t, c)
	b.await("#verdict", `^OK`)
	b.await("#lost", `^$`)

	// A frozen process keeps its connections open.
	c.Signal(syscall.SIGSTOP)
	t.Cleanup(func() { _ = syscall.Kill(c.PID(), syscall.SIGCONT) })
	b.await("#lost", `^Lost the collector\. It is not answering\.`)
	b.await("#verdict", `^Last known: OK`)
	c.Signal(syscall.SIGCONT)
	b.await("#lost", `^$`)

	c.Report("receiver:script", recoverable("the stream is open"), recovered)
	b.await(".change", `the stream is open`)
	require.Zero(t, c.Stop())
	b.await("#lost", `^Lost the collector\. It cannot be reached\. This is how it was at`)
	b.await("#verdict", `^Last known: Stopping .* ready fails`) // only the stream had time to say so
	assert.Equal(t, "Lost · "+c.Address("http"), run(b, chromedp.Title()))
	shoot(b, "lost")

	harness.Start(t, strings.Replace(config("", "batch/a"), "{{http}}", c.Address("http"), 1))
	b.await(`[data-id="traces"] .processors`, `^batch/a$`)
	b.await("#verdict", `^OK`)
	b.await("#lost", `^$`)
}

func TestPageWorksBehindAProxyWithAPrefixAndAToken(t *testing.T) {
	c := harness.Start(t, strings.NewReplacer(
		"extensions:\n", "extensions:\n  bearertokenauth: {token: sesame}\n", "[readiness]", "[readiness, bearertokenauth]",
	).Replace(config("auth: {authenticator: bearertokenauth}", "batch/z, batch/a"))).AwaitReady()
	require.Equal(t, http.StatusUnauthorized, c.Code("/statusz"))
	var signedOut atomic.Bool
	proxy := httptest.NewServer(http.StripPrefix("/nodes/7", &httputil.ReverseProxy{
		ErrorLog: log.New(io.Discard, "", 0), Transport: harness.Client.Transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: c.Address("http")})
			if !signedOut.Load() {
				r.Out.Header.Set("Authorization", "Bearer sesame")
			}
		},
	}))
	t.Cleanup(proxy.Close)

	b := open(t, proxy.URL+"/nodes/7/statusz?from=mail")
	b.await(`[data-id="traces"] .processors`, `^batch/z batch/a$`)
	b.await(".change", `collector starting → ok`)
	signedOut.Store(true)
	b.await("#lost", `Access is refused`)
}

func TestPagePutsTroubleFirstAmong200Pipelines(t *testing.T) {
	var exporters, pipelines strings.Builder
	for i := range 200 {
		fmt.Fprintf(&exporters, "  script/tenant-%d:\n", i)
		fmt.Fprintf(&pipelines, "    logs/tenant-%d: {receivers: [script], processors: [batch], exporters: [script/tenant-%[1]d]}\n", i)
	}
	c := harness.Start(t, `
extensions: {readiness: {endpoint: "{{http}}"}}
receivers: {script: }
processors: {batch: }
exporters:
`+exporters.String()+`
service:
  extensions: [readiness]
  pipelines:
`+pipelines.String()).AwaitReady()
	b := openStatusz(t, c)
	b.await("#tally", `^200 ok$`)
	c.Report("exporter:script/tenant-42", recoverable("429 Too Many Requests"))
	c.Report("exporter:script/tenant-170", permanent("the key has been revoked"))
	b.await("#tally", `^1 failed 1 degraded 198 ok$`)
	b.await(".change", `revoked`)

	const names = "li.pipeline > :first-child .name"
	shown := b.texts(names)
	require.Len(t, shown, 200)
	assert.Equal(t, []string{"logs/tenant-170", "logs/tenant-42", "logs/tenant-0", "logs/tenant-1", "logs/tenant-2"}, shown[:5])
	b.await(".change", `pipeline:\S+, pipeline:\S+ and 198 more fail → pass`)
	shoot(b, "200-pipelines")

	b.do(chromedp.SendKeys(chromedp.CSS("#filter"), "Tenant-17 failed"))
	b.await(names, `^logs/tenant-170$`)
	b.do(chromedp.SendKeys(chromedp.CSS("#filter"), "?"))
	b.await("#no-pipelines", `matches the filter`)
}
