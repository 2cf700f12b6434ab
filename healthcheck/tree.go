package healthcheck

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/internal/tracker"
)

// node is one level of the v2 JSON.
type node struct {
	StartTime  time.Time                  `json:"start_time,omitzero"`
	Healthy    bool                       `json:"healthy"`
	Status     string                     `json:"status"`
	Error      string                     `json:"error,omitempty"`
	StatusTime time.Time                  `json:"status_time"`
	Attributes map[string]json.RawMessage `json:"attributes"`
	Components map[string]node            `json:"components,omitempty"`
}

var noAttributes = map[string]json.RawMessage{}

// answer is what is said of the collector or of one group. A body is encoded when first asked for.
type answer struct {
	code           int
	brief, verbose func() []byte
}

// tree is every v2 answer at one moment. It never changes.
type tree struct {
	policy
	reading

	now     time.Time
	expires time.Time         // when a recovery_duration next runs out, or zero
	answers map[string]answer // by group, and "" for the collector
}

func newTree(p policy, from reading, now time.Time) *tree {
	t := &tree{policy: p, reading: from, now: now, answers: map[string]answer{}}
	groups, sums := p.groups(from), map[string]state{}
	for name, members := range groups {
		sums[name] = p.sum(from.verdict, members)
		t.answers[name] = t.answer(sums[name], func() map[string]node { return t.componentNodes(members) })
		for _, s := range members {
			if at, expires := p.expiry(s); expires && at.After(now) && (t.expires.IsZero() || at.Before(t.expires)) {
				t.expires = at
			}
		}
	}
	t.answers[""] = t.answer(p.sum(from.verdict, slices.Collect(maps.Values(groups))...), func() map[string]node {
		nodes := make(map[string]node, len(groups))
		for name, members := range groups {
			key := name
			if name != extensionsGroup {
				key = "pipeline:" + name
			}
			nodes[key] = t.node(sums[name], t.componentNodes(members))
		}
		return nodes
	})
	return t
}

// holds reports whether the tree is still the truth.
func (t *tree) holds(from reading, now time.Time) bool {
	return t.reading == from && (t.expires.IsZero() || now.Before(t.expires))
}

func (t *tree) answer(s state, children func() map[string]node) answer {
	encode := func(components map[string]node) []byte {
		outermost := t.node(s, components)
		outermost.StartTime = t.created
		body, _ := json.Marshal(outermost) // the tracker's attributes are valid JSON
		return body
	}
	return answer{
		code:    t.code(s, t.now),
		brief:   sync.OnceValue(func() []byte { return encode(nil) }),
		verbose: sync.OnceValue(func() []byte { return encode(children()) }),
	}
}

func (t *tree) componentNodes(members group) map[string]node {
	nodes := make(map[string]node, len(members))
	for source, s := range members {
		if t.verdict.Phase == tracker.Starting && s.status == componentstatus.StatusOK {
			s = state{status: componentstatus.StatusStarting, since: s.since} // in contrib nothing is OK before everything is
		}
		nodes[source] = t.node(s, nil)
	}
	return nodes
}

func (t *tree) node(s state, components map[string]node) node {
	n := node{
		Healthy: t.healthy(s, t.now), Status: s.status.String(), Error: s.err, StatusTime: s.since.Local(),
		Attributes: noAttributes, Components: components,
	}
	if t.attributes && s.attributes != nil {
		n.Attributes = s.attributes
	}
	return n
}
