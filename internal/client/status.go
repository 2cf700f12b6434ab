package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/readiness/readiness/health"
)

// maxDocument bounds a status or an event. It holds 8,000 components with the longest messages.
const maxDocument = 64 << 20

// Status returns the snapshot, and the JSON that it came as, which may have fields from a newer release.
func (c *Client) Status(ctx context.Context) (*health.Snapshot, json.RawMessage, error) {
	response, err := c.get(ctx, statusPath, nil, "")
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, nil, c.refusal(response)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxDocument+1))
	if err != nil {
		return nil, nil, c.unreachable(ctx, err)
	}
	if len(body) > maxDocument {
		return nil, nil, c.tooLarge()
	}
	snapshot, ours := decodeSnapshot(body)
	if !ours {
		return nil, nil, c.unexpected(response, string(body[:min(len(body), 8*maxQuoted)]))
	}
	return snapshot, body, nil
}

func (c *Client) tooLarge() error {
	return c.misconfigured("sent over %d MiB at once, which is more than readyctl reads: check --endpoint", maxDocument>>20)
}

// decodeSnapshot looks for the fields that are never empty, since any JSON object would decode.
func decodeSnapshot(data []byte) (snapshot *health.Snapshot, ours bool) {
	snapshot = &health.Snapshot{}
	err := json.Unmarshal(data, snapshot)
	return snapshot, err == nil && snapshot.Health != "" && snapshot.Epoch != ""
}
