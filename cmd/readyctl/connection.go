package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/readiness/readiness/internal/client"
)

// connection is the flags of every command that asks a collector.
type connection struct {
	config  client.Config
	timeout time.Duration
}

func addConnectionFlags(cmd *cobra.Command, timeout time.Duration, timeoutUsage string) *connection {
	c, flags := &connection{}, cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.config.Endpoint, "endpoint", "localhost:13133", "the extension's `address`: host:port, a URL, or unix:/path/to/socket")
	flags.DurationVar(&c.timeout, "timeout", timeout, timeoutUsage+"; 0 for no limit")
	flags.StringArrayVarP(&c.config.Headers, "header", "H", nil, "a `header` to send, as 'Name: value', or @file with one on each line; may be repeated")
	flags.StringVar(&c.config.TLS.CAFile, "ca-file", "", "use TLS, and trust the authorities in this PEM `file` in place of the system's")
	flags.StringVar(&c.config.TLS.CertFile, "cert-file", "", "use TLS, with the client certificate in this PEM `file`")
	flags.StringVar(&c.config.TLS.KeyFile, "key-file", "", "the PEM `file` with the key of --cert-file")
	flags.StringVar(&c.config.TLS.ServerName, "server-name", "", "use TLS, and expect this `name` in the server's certificate")
	flags.BoolVar(&c.config.TLS.InsecureSkipVerify, "insecure-skip-verify", false, "use TLS, and accept any certificate")
	return c
}

// run calls ask with a client, and a context that ends at the timeout.
func (c *connection) run(ctx context.Context, ask func(context.Context, *client.Client) error) error {
	if c.timeout < 0 {
		return fmt.Errorf("--timeout: %v is negative; 0 sets no limit", c.timeout)
	}
	collector, err := client.New(c.config)
	if err != nil {
		return err
	}
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = withTimeout(ctx, c.timeout)
		defer cancel()
	}
	return ask(ctx, collector)
}

func withTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("gave up after %v", limit))
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
