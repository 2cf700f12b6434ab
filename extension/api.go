package extension

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/fsm"
	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
	"github.com/readiness/readiness/internal/tracker"
	"github.com/readiness/readiness/internal/wraphost"
)

const maxPartName = 256

// ErrNotFound is Find's error when the collector runs no readiness extension.
var ErrNotFound = errors.New("no readiness extension is running: add one to service::extensions")

// Client is one component's access to the readiness extension. It is safe for concurrent use.
type Client struct {
	tracker *tracker.Tracker
	host    component.Host
}

// Find returns a client of the readiness extension on host, of either type; of several, the first by
// id. It works whether or not that has started. A reload builds new extensions, so call it in Start.
func Find(host component.Host) (*Client, error) {
	instances := instancesOn(host)
	if len(instances) == 0 {
		return nil, ErrNotFound
	}
	return &Client{tracker: instances[0].tracker, host: host}, nil
}

// engine is promoted through embedding, which is how other extension types are recognised.
func (e *Extension) engine() *Extension { return e }

func instancesOn(host component.Host) []*Extension {
	var instances []*Extension
	for _, candidate := range wraphost.GetExtensions(host) {
		if ours, is := candidate.(interface{ engine() *Extension }); is {
			instances = append(instances, ours.engine())
		}
	}
	slices.SortFunc(instances, func(a, b *Extension) int { return cmp.Compare(a.settings.ID.String(), b.settings.ID.String()) })
	return instances
}

// Snapshot returns all that is known now. The caller owns it.
func (c *Client) Snapshot() health.Snapshot { return c.tracker.Snapshot().Clone() }

// Subscribe yields a snapshot, taken as the loop begins, and then every later change, in order. The
// caller owns each event.
//
// The collector never waits for the loop. One that falls over 1,024 changes behind gets a fresh snapshot,
// marked Missed. The loop ends when ctx does, or after the last change once the extension has shut down.
func (c *Client) Subscribe(ctx context.Context) iter.Seq[health.Event] {
	return func(yield func(health.Event) bool) {
		for cursor := c.tracker.Follow(); ctx.Err() == nil; {
			event, err := cursor.Next(ctx)
			if err != nil {
				return
			}
			if event.Snapshot != nil {
				event.Snapshot = new(event.Snapshot.Clone())
			} else {
				event.Change.Pipelines = slices.Clone(event.Change.Pipelines)
			}
			if !yield(event) {
				return
			}
		}
	}
}

// PartHost returns a host for reporting on a part of the calling component, such as a child receiver or
// a licence check. kind and id are the caller's own, and it must be in its Start or later.
//
// The part is the source "<kind>:<id>#<name>", in its owner's pipelines, and counts like any component,
// except that its fatal error is only a permanent one. It begins as Starting, so report OK or an error, or
// run it with the host's Start. It ends when it is Stopped, or when its owner is. Being Starting does
// not fail readiness. If several hosts have the same name, the part shows the worst of them.
func (c *Client) PartHost(kind component.Kind, id component.ID, name string) (*fsm.Host, error) {
	if name == "" || len(name) > maxPartName || strings.Contains(name, " ") || safetext.Line(safetext.Mask(name)) != name {
		return nil, fmt.Errorf("a part's name must be 1 to %d bytes of visible characters, with no spaces and no secrets in URLs", maxPartName)
	}
	report, err := c.tracker.AddPart(tracker.SourceOf(kind, id), name)
	if err != nil {
		return nil, err
	}
	// The tracker has the part's own machine, and hears everything. This one only runs the host's lifecycle.
	forward := func(_ *componentstatus.InstanceID, event *componentstatus.Event) { report(event) }
	return fsm.New(forward, fsm.WithIgnored(forward)).Host(componentstatus.NewInstanceID(id, kind), c.host), nil
}
