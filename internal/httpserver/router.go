package httpserver

import (
	"io"
	"net/http"
)

// router matches paths exactly. An http.ServeMux would redirect, which a kubelet takes for success.
type router struct {
	extra   map[string]Route
	probes  probes
	details map[string]http.Handler
}

func newRouter(settings Settings) *router {
	encoded := &snapshotJSON{}
	r := &router{
		extra:  settings.Routes,
		probes: probes{settings.Tracker, settings.ExposeDetails},
		details: map[string]http.Handler{
			"/v1/status": &status{settings.Tracker, encoded},
			"/v1/events": &events{settings.Tracker, settings.Streams, encoded},
			"/statusz":   settings.Page,
		},
	}
	for path, handler := range r.details {
		if settings.ExposeDetails {
			r.details[path] = readOnly(handler)
		} else {
			r.details[path] = textHandler(http.StatusNotFound, "only the probes are served here: set expose_details: true for the rest\n")
		}
	}
	return r
}

var notFound = textHandler(http.StatusNotFound, "not found: the probes are /livez, /readyz and /startupz\n")

func (rt *router) find(r *http.Request) Route {
	path := r.URL.Path
	if route, found := rt.extra[path]; found {
		return route
	}
	if probeAt(path) != "" {
		return Route{Handler: &rt.probes, Open: isBare(r)}
	}
	if handler, found := rt.details[path]; found {
		return Route{Handler: handler}
	}
	if route, found := rt.extra[""]; found {
		return route
	}
	return Route{Handler: notFound}
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	rt.find(r).Handler.ServeHTTP(w, r)
}

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

func refuseMethod(w http.ResponseWriter) {
	w.Header().Set("Allow", "GET, HEAD")
	writeText(w, http.StatusMethodNotAllowed, "use GET or HEAD\n")
}

func readOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isRead(r) {
			next.ServeHTTP(w, r)
		} else {
			refuseMethod(w)
		}
	})
}

// Shared, so that a probe allocates none of them.
var (
	plainText = []string{"text/plain; charset=utf-8"}
	noStore   = []string{"no-store"}
	noSniff   = []string{"nosniff"}
)

func setHeaders(w http.ResponseWriter, contentType []string) {
	header := w.Header()
	header["Content-Type"], header["Cache-Control"], header["X-Content-Type-Options"] = contentType, noStore, noSniff
}

func writeText(w http.ResponseWriter, code int, body string) {
	setHeaders(w, plainText)
	w.WriteHeader(code)
	_, _ = io.WriteString(w, body) // a client that has left needs no answer
}

func textHandler(code int, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { writeText(w, code, body) })
}
