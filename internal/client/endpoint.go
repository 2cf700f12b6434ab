package client

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

const (
	statusPath = "/v1/status"
	eventsPath = "/v1/events"
)

type endpoint struct {
	base   *url.URL
	socket string // if set, it is dialled in place of base's host
	name   string // for messages: it holds no password
}

// The endpoint is not quoted, as one that cannot be parsed cannot have its password taken out.
var errEndpointForm = errors.New("--endpoint: use host:port (an IPv6 address as in [::1]:13133), an http or https URL, or unix:/path/to/socket")

func parseEndpoint(text string, wantsTLS bool) (endpoint, error) {
	scheme := "http"
	if wantsTLS {
		scheme = "https"
	}
	if path, isUnix := strings.CutPrefix(text, "unix:"); isUnix || strings.HasPrefix(text, "/") || strings.HasPrefix(text, "./") {
		if path = strings.TrimPrefix(path, "//"); path == "" {
			return endpoint{}, errEndpointForm
		}
		return endpoint{base: &url.URL{Scheme: scheme, Host: "localhost"}, socket: path, name: "unix:" + path}, nil
	}
	if !strings.Contains(text, "://") {
		host, port, err := net.SplitHostPort(text)
		if err != nil || port == "" {
			return endpoint{}, errEndpointForm
		}
		text = (&url.URL{Scheme: scheme, Host: net.JoinHostPort(cmp.Or(host, "localhost"), port)}).String()
	}
	base, err := url.Parse(text)
	if err != nil {
		return endpoint{}, errEndpointForm
	}
	if err := checkURL(base, wantsTLS); err != nil {
		return endpoint{}, err
	}
	return endpoint{base: base, name: base.Host + strings.TrimSuffix(base.Path, "/")}, nil
}

func checkURL(base *url.URL, wantsTLS bool) error {
	host := base.Hostname()
	port, err := strconv.ParseUint(cmp.Or(base.Port(), "80"), 10, 16)
	switch {
	case base.Scheme != "http" && base.Scheme != "https", host == "", strings.Contains(host, ":") && base.Host[0] != '[':
		return errEndpointForm
	case err != nil || port == 0:
		return errors.New("--endpoint: the port must be a number from 1 to 65535")
	case base.RawQuery != "" || base.Fragment != "":
		return errors.New("--endpoint: leave out the URL's query and fragment")
	case base.Scheme == "http" && wantsTLS:
		return errors.New("--endpoint: the TLS flags have no effect on an http URL, so use https")
	}
	for _, route := range []string{"/livez", "/readyz", "/startupz", "/statusz", statusPath, eventsPath} {
		if strings.HasSuffix(base.Path, route) {
			return fmt.Errorf("--endpoint: leave out %s, as each command adds its own path", route)
		}
	}
	return nil
}

// isLocal is wider than net/http's own test, which would send 0.0.0.0 to a proxy.
func (e endpoint) isLocal() bool {
	host := strings.TrimSuffix(strings.ToLower(e.base.Hostname()), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().IsLoopback() || ip.Unmap().IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}
