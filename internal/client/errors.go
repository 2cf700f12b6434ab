package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"syscall"
)

// maxQuoted is how many characters of a stranger's answer an error shows.
const maxQuoted = 120

// setupError is a failure that trying again is unlikely to cure.
type setupError struct{ error }

// IsSetupError reports whether err comes from a wrong endpoint, credentials or setting, rather than
// from a collector that is away or not ready.
func IsSetupError(err error) bool {
	_, is := errors.AsType[setupError](err)
	return is
}

func (c *Client) misconfigured(format string, args ...any) error {
	return setupError{fmt.Errorf("%s %s", c.endpoint.name, fmt.Sprintf(format, args...))}
}

// unreachable explains a request that got no answer, or only part of one.
func (c *Client) unreachable(ctx context.Context, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch text := err.Error(); {
	case ctx.Err() != nil:
		return fmt.Errorf("no answer from %s: %w", c.endpoint.name, context.Cause(ctx))
	case strings.HasPrefix(text, "proxyconnect"):
		return fmt.Errorf("cannot reach the proxy for %s (%w): name the host in NO_PROXY to go direct", c.endpoint.name, err)
	case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, syscall.ENOENT):
		return fmt.Errorf("nothing is listening on %s: start the collector, or check --endpoint", c.endpoint.name)
	case untrusted:
		return c.misconfigured("is not trusted (%v): check --ca-file and --server-name", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return c.misconfigured("does not use TLS: leave out https and the TLS flags")
	case strings.Contains(text, "remote error: tls:"): // net/http gives these two no type
		return c.misconfigured("refused the TLS handshake (%v): check --cert-file and --key-file", err)
	case strings.Contains(text, "malformed HTTP"):
		return c.misconfigured("does not speak HTTP/1.1: point --endpoint at the extension's HTTP port, not a gRPC one")
	}
	return fmt.Errorf("no answer from %s: %w", c.endpoint.name, err)
}

// unexpected explains an answer that is not the one asked for. body is its start.
func (c *Client) unexpected(response *http.Response, body string) error {
	code := response.StatusCode
	answer := strings.TrimSpace(fmt.Sprintf("%d %s", code, http.StatusText(code)))
	quoted := answer
	if text := []rune(strings.Join(strings.Fields(body), " ")); len(text) > maxQuoted {
		quoted += ": " + string(text[:maxQuoted]) + "…"
	} else if len(text) > 0 {
		quoted += ": " + string(text)
	}
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return c.misconfigured("answered %s: give valid credentials, as in --header 'Authorization: Bearer TOKEN'", answer)
	case code/100 == 3:
		return c.misconfigured("answered %s, and redirects are not followed: point --endpoint at the extension itself", answer)
	case code == http.StatusNotFound && strings.Contains(body, "expose_details"):
		return c.misconfigured("serves only the probes: use 'readyctl probe', or set expose_details: true in the extension's config")
	case code == http.StatusNotFound && strings.HasPrefix(body, "no such pipeline"):
		return c.misconfigured("has no such pipeline: give --pipeline a whole id, as in traces or logs/audit")
	case code == http.StatusBadRequest && strings.Contains(body, "HTTPS"):
		return c.misconfigured("uses TLS: give --endpoint an https URL, or give --ca-file")
	case code >= 500, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		return fmt.Errorf("%s answered %s", c.endpoint.name, quoted)
	}
	return c.misconfigured("did not answer %s as the readiness extension does (%s): check --endpoint", response.Request.URL.Path, quoted)
}

// refusal is unexpected for an answer whose body has not been read.
func (c *Client) refusal(response *http.Response) error {
	start, _ := io.ReadAll(io.LimitReader(response.Body, 8*maxQuoted)) // the code alone says enough
	return c.unexpected(response, string(start))
}
