package healthcheck

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/readiness/readiness/internal/httpserver"
)

// route is one of the things that contrib serves over HTTP.
type route int

const (
	legacyRoute route = iota
	statusRoute
	configRoute
)

type handlers [configRoute + 1]http.Handler

// mount is a route, and the key and value that give its path.
type mount struct {
	route     route
	key, path string
}

// newRoutes puts the configured paths before the engine's, and whatever else they match after.
func newRoutes(served *servedHTTP, all handlers) (map[string]httpserver.Route, error) {
	mux, err := newMux(served.mounts, all)
	if err != nil {
		return nil, err
	}
	open := served.has(legacyRoute)
	routes := map[string]httpserver.Route{"": {Handler: mux, Open: open}}
	for _, m := range served.mounts {
		routes[m.path] = httpserver.Route{Handler: all[m.route], Open: open}
	}
	return routes, nil
}

// newMux gives the paths the meaning they have in contrib, that of http.ServeMux patterns. A mux that is
// built only to check them needs no handlers.
func newMux(mounts []mount, all handlers) (*http.ServeMux, error) {
	mux := http.NewServeMux()
	for _, m := range mounts {
		serve := func(w http.ResponseWriter, r *http.Request) { all[m.route].ServeHTTP(w, r) }
		switch {
		case !strings.HasPrefix(m.path, "/"):
			return nil, fmt.Errorf("%s is %q: start it with a slash", m.key, m.path)
		case !register(http.NewServeMux(), m.path, serve):
			return nil, fmt.Errorf("%s is %q: use a path without spaces or braces, such as /health", m.key, m.path)
		case !register(mux, m.path, serve):
			return nil, fmt.Errorf("%s %q collides with %s %q: give each its own path", m.key, m.path, mounts[0].key, mounts[0].path)
		}
	}
	return mux, nil
}

// register reports whether mux took the pattern. Its only way to refuse one is to panic.
func register(mux *http.ServeMux, pattern string, serve http.HandlerFunc) (taken bool) {
	defer func() { taken = recover() == nil }()
	mux.Handle(pattern, serve)
	return true
}

var jsonType = []string{"application/json"} // shared, so that a probe does not allocate it

func writeJSON(w http.ResponseWriter, code int, body []byte) {
	w.Header()["Content-Type"] = jsonType
	write(w, code, body)
}

func write(w http.ResponseWriter, code int, body []byte) {
	w.WriteHeader(code)
	_, _ = w.Write(body) // a client that has left needs no answer
}
