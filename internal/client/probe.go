package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/readiness/readiness/health"
)

const (
	// maxProbeAnswer holds the causes of a thousand components.
	maxProbeAnswer = 64 << 10
	maxCausesShown = 5
)

// causeLine is a source and a reason, or the collector and its phase.
var causeLine = regexp.MustCompile(`^(collector|cloud-init|\w+:.+) [a-z_]+$`)

// Probe returns nil if the probe passes, for one pipeline unless that is "". Only the extension's own
// "ok" passes: other health endpoints answer 200 on every path.
func (c *Client) Probe(ctx context.Context, probe health.Probe, pipeline string) error {
	query := url.Values{}
	if pipeline != "" {
		query.Set("pipeline", pipeline)
	}
	response, err := c.get(ctx, "/"+string(probe)+"z", query, "")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxProbeAnswer))
	if err != nil {
		return c.unreachable(ctx, err)
	}
	body := string(content)
	causes := strings.Split(strings.TrimSpace(body), "\n")
	switch {
	case response.StatusCode == http.StatusOK && body == "ok":
		return nil
	case response.StatusCode != http.StatusServiceUnavailable || !causeLine.MatchString(causes[0]):
		return c.unexpected(response, body)
	case len(causes) > maxCausesShown:
		causes = append(causes[:maxCausesShown], "and more")
	}
	return fmt.Errorf("the %s probe fails: %s", probe, strings.Join(causes, ", "))
}
