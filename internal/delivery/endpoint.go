package delivery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// maxPage is the most that is read of a metrics page.
const maxPage = 64 << 20

type endpoint struct {
	url    string
	client *http.Client
}

func newEndpoint(address string, timeout time.Duration) endpoint {
	return endpoint{address, &http.Client{
		Timeout: timeout,
		// No proxy, and no compression, which on loopback costs more than it saves.
		Transport:     &http.Transport{DisableCompression: true, MaxResponseHeaderBytes: 1 << 20},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (e endpoint) read(ctx context.Context) (page, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.url, http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "text/plain;version=0.0.4")
	response, err := e.client.Do(request)
	if failed, is := errors.AsType[*url.Error](err); is {
		return nil, failed.Err // the message names the URL already
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answers with status %d, where 200 is needed; redirects are not followed", response.StatusCode)
	}
	samples, err := parse(http.MaxBytesReader(nil, response.Body, maxPage))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fmt.Errorf("the page is over %d MiB: lower service::telemetry::metrics::level", maxPage>>20)
	}
	return samples, err
}
