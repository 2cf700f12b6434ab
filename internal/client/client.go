// Package client asks a collector's readiness extension over HTTP. It links no collector code.
//
// Its errors quote the server, so they are not fit for a terminal as they are.
package client

import (
	"context"
	"net"
	"net/http"
	"net/url"
)

// Config says where a collector is and how to be let in.
type Config struct {
	// Endpoint is host:port, a URL, or a unix socket.
	Endpoint string
	// Headers are each "Name: value", or "@file" with one on each line.
	Headers []string
	TLS     TLS
}

// Client asks one collector. It keeps no connection between requests.
type Client struct {
	endpoint endpoint
	header   http.Header
	http     http.Client
}

// New checks config and reads its files. Its errors name readyctl's flags.
func New(config Config) (*Client, error) {
	target, err := parseEndpoint(config.Endpoint, config.TLS != TLS{})
	if err != nil {
		return nil, err
	}
	header, err := parseHeaders(config.Headers)
	if err != nil {
		return nil, err
	}
	tlsConfig, err := config.TLS.load()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{TLSClientConfig: tlsConfig, DisableKeepAlives: true, MaxResponseHeaderBytes: 1 << 20}
	if !target.isLocal() {
		transport.Proxy = http.ProxyFromEnvironment
	}
	if target.socket != "" {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", target.socket)
		}
	}
	return &Client{endpoint: target, header: header, http: http.Client{
		Transport: transport,
		// A login page at the end of a redirect answers 200, and must not be sent the headers.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func (c *Client) get(ctx context.Context, path string, query url.Values, lastEventID string) (*http.Response, error) {
	target := c.endpoint.base.JoinPath(path)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	request.Header = c.header.Clone()
	if host := c.header.Get("Host"); host != "" {
		request.Host = host
	}
	if lastEventID != "" {
		request.Header.Set("Last-Event-ID", lastEventID)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	return response, nil
}
