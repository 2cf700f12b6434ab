package httpserver

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
	"github.com/readiness/readiness/internal/tracker"
)

type probes struct {
	tracker       *tracker.Tracker
	exposeDetails bool
}

// Middleware answers the three bare probes, and passes all else on untouched.
func Middleware(t *tracker.Tracker, next http.Handler) http.Handler {
	answer := &probes{tracker: t}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if probeAt(r.URL.Path) != "" && isRead(r) && isBare(r) {
			answer.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// probeAt returns the probe that a path names, or "".
func probeAt(path string) health.Probe {
	switch path {
	case "/livez":
		return health.Live
	case "/readyz":
		return health.Ready
	case "/startupz":
		return health.Startup
	}
	return ""
}

// isBare reports whether a probe asks for nothing more. Other parameters, such as one that defeats a
// cache, do not count.
func isBare(r *http.Request) bool {
	if r.URL.RawQuery == "" {
		return true
	}
	query := r.URL.Query()
	return !query.Has("pipeline") && !query.Has("verbose")
}

func (p *probes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	probe, verdict := probeAt(r.URL.Path), p.tracker.Verdict()
	switch {
	case !isRead(r):
		refuseMethod(w)
	case probe == health.Ready && r.URL.RawQuery != "":
		p.serveReadyQuery(w, r.URL.RawQuery, verdict)
	case verdict.Passes(probe):
		writeCauses(w, "", nil)
	default:
		writeCauses(w, "", verdict.Causes(probe))
	}
}

func (p *probes) serveReadyQuery(w http.ResponseWriter, rawQuery string, verdict *tracker.Verdict) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil || len(query["pipeline"]) > 1 {
		// Answering for part of the question could be a false "ready".
		writeText(w, http.StatusBadRequest, "use one URL-encoded pipeline, as in ?pipeline=traces&verbose\n")
		return
	}
	verbose := p.exposeDetails && query.Has("verbose") && query.Get("verbose") != "false"
	causes := verdict.Causes(health.Ready)
	var checks []tracker.Check
	if query.Has("pipeline") {
		check, known := p.tracker.PipelineCheck(verdict, query.Get("pipeline"))
		if !known {
			writeText(w, http.StatusNotFound, "no such pipeline: use its whole id, as in traces or logs/audit\n")
			return
		}
		causes, checks = check.Causes, []tracker.Check{check}
	} else if verbose {
		checks = p.tracker.Checks(verdict)
	}

	var lines strings.Builder
	if verbose {
		for _, check := range checks {
			if len(check.Causes) == 0 {
				fmt.Fprintf(&lines, "[+] %s ok\n", safetext.Line(check.Name))
			} else {
				fmt.Fprintf(&lines, "[-] %s failed: %s\n", safetext.Line(check.Name), strings.Join(tracker.Describe(check.Causes), ", "))
			}
		}
	}
	writeCauses(w, lines.String(), causes)
}

func writeCauses(w http.ResponseWriter, preface string, causes []*tracker.Cause) {
	if len(causes) == 0 {
		writeText(w, http.StatusOK, preface+"ok")
	} else {
		writeText(w, http.StatusServiceUnavailable, preface+strings.Join(tracker.Describe(causes), "\n")+"\n")
	}
}
