package tracker

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/readiness/readiness/health"
)

// KeptChanges is how far a reader may fall behind before it needs a fresh snapshot.
const KeptChanges = 1024

// ErrMissed says that a cursor fell too far behind, and has skipped to the present.
var ErrMissed = errors.New("fell too far behind the changes")

// record is a health.Change at half the size. Allocating these is most of what a report costs, so all
// that can be shared is behind a pointer, and readers do the expanding.
type record struct {
	seq      uint64
	unixNano int64
	about    *subject
	move     *move
	reason   health.Reason
	message  string
}

type move struct {
	kind     health.Kind
	from, to string
}

func (r *record) change() *health.Change {
	return &health.Change{
		Seq: r.seq, Time: time.Unix(0, r.unixNano).UTC(), Kind: r.move.kind, Source: r.about.source, Pipelines: r.about.pipelines,
		From: r.move.from, To: r.move.to, Reason: r.reason, Message: r.message,
	}
}

// changeLog is a ring with one writer. Readers keep their own place, so it knows nothing of them.
type changeLog struct {
	written   uint64 // guarded by the tracker's mutex
	ring      [KeptChanges]atomic.Pointer[record]
	published atomic.Uint64
	closed    atomic.Bool
	grew      signal
}

func (l *changeLog) add(now time.Time, about *subject, made *move, reason health.Reason, message string) {
	l.written++
	l.ring[l.written%KeptChanges].Store(&record{l.written, now.UnixNano(), about, made, reason, message})
}

func (l *changeLog) publish() {
	if l.published.Load() != l.written {
		l.published.Store(l.written)
		l.grew.fire()
	}
}

func (l *changeLog) close() {
	l.closed.Store(true)
	l.grew.fire()
}

// Cursor is one reader's place among the changes. It holds no resources. Each change that it returns
// is the reader's own, except for its Pipelines: those and snapshots are shared, and must not be modified.
type Cursor struct {
	tracker      *Tracker
	seen         uint64
	needSnapshot bool
}

// Epoch names this tracker's run of sequence numbers.
func (t *Tracker) Epoch() string { return t.epoch }

// Follow returns a cursor that begins with a snapshot.
func (t *Tracker) Follow() *Cursor { return &Cursor{tracker: t, needSnapshot: true} }

// Resume returns a cursor that begins after the given change, or with a snapshot if there never was
// such a change.
func (t *Tracker) Resume(epoch string, seq uint64) *Cursor {
	if epoch != t.epoch || seq > t.changes.published.Load() {
		return t.Follow()
	}
	return &Cursor{tracker: t, seen: seq}
}

// Pending reports whether Next has an event ready.
func (c *Cursor) Pending() bool {
	return c.needSnapshot || c.seen < c.tracker.changes.published.Load()
}

// Next waits for an event. It returns io.EOF after the last, or ctx's error if that ends the wait.
func (c *Cursor) Next(ctx context.Context) (health.Event, error) {
	missed := false
	if !c.needSnapshot {
		change, err := c.NextChange(ctx)
		if missed = errors.Is(err, ErrMissed); !missed {
			return health.Event{Change: change}, err
		}
	}
	snapshot := c.tracker.Snapshot()
	c.seen, c.needSnapshot = snapshot.Seq, false
	return health.Event{Snapshot: snapshot, Missed: missed}, nil
}

// NextChange is Next for a reader that would rather have ErrMissed than pay for a snapshot.
func (c *Cursor) NextChange(ctx context.Context) (*health.Change, error) {
	log := &c.tracker.changes
	for c.seen >= log.published.Load() {
		grew := log.grew.next()
		closed := log.closed.Load()
		if c.seen < log.published.Load() {
			break
		}
		if closed {
			return nil, io.EOF
		}
		select {
		case <-grew:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	c.seen++
	if next := log.ring[c.seen%KeptChanges].Load(); next.seq == c.seen {
		return next.change(), nil
	}
	c.seen = log.published.Load()
	return nil, ErrMissed
}
