package health

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// Snapshot is all that is known at one moment. Its lists are sorted.
type Snapshot struct {
	Health State `json:"health"`
	// Since is when Health last changed.
	Since time.Time `json:"since"`
	// Epoch is new at each start or reload.
	Epoch string `json:"epoch"`
	// Seq is that of the last change that the snapshot includes.
	Seq      uint64    `json:"seq"`
	Probes   Probes    `json:"probes"`
	Problems []Problem `json:"problems"`
	// Clearing lists problems that are gone, but fail a probe until a rule's clear_after runs out.
	Clearing   []Problem           `json:"clearing,omitempty"`
	Pipelines  map[string]Pipeline `json:"pipelines"`
	Components []Component         `json:"components"`
	// CloudInit is nil unless cloud-init is watched and has been read.
	CloudInit *CloudInit `json:"cloud_init,omitempty"`
	Delivery  Delivery   `json:"delivery"`
}

// Probes says which probes pass.
type Probes struct {
	Live    bool `json:"live"`
	Ready   bool `json:"ready"`
	Startup bool `json:"startup"`
}

// Problem is one thing that is wrong. Source, Pipelines and Reason identify it.
type Problem struct {
	Source string `json:"source"`
	// Pipelines is empty for a problem of the whole collector.
	Pipelines []string `json:"pipelines"`
	Reason    Reason   `json:"reason"`
	// Message is for people, and its wording may change.
	Message string `json:"message"`
	// Since is when the problem first appeared, however often it was reported after that.
	Since time.Time `json:"since"`
	// Fails names the probes that the problem is failing now.
	Fails []Probe `json:"fails"`
}

// Pipeline is the verdict on one pipeline. Problems of the whole collector count in it.
type Pipeline struct {
	Health State `json:"health"`
	Ready  bool  `json:"ready"`
}

// Component is one instance of a component, or of a part of one. Source and Pipelines identify it.
type Component struct {
	Source    string   `json:"source"`
	Pipelines []string `json:"pipelines"`
	Status    Status   `json:"status"`
	// Since is when Status last changed.
	Since time.Time `json:"since"`
	// Error and Attributes come from the latest report. Each attribute is a JSON value.
	Error      string                     `json:"error,omitempty"`
	Attributes map[string]json.RawMessage `json:"attributes,omitempty"`
}

// Delivery says how much is known about data getting through.
type Delivery struct {
	Watching bool `json:"watching"`
	// Reason says why Watching is false.
	Reason string `json:"reason,omitempty"`
	// Unwatched lists the exporters that have no metrics to judge them by.
	Unwatched []string `json:"unwatched"`
}

// Clone returns a copy that shares nothing with s.
func (s Snapshot) Clone() Snapshot {
	s.Problems = cloneProblems(s.Problems)
	s.Clearing = cloneProblems(s.Clearing)
	s.Pipelines = maps.Clone(s.Pipelines)
	s.Components = slices.Clone(s.Components)
	for i := range s.Components {
		component := &s.Components[i]
		component.Pipelines = slices.Clone(component.Pipelines)
		component.Attributes = maps.Clone(component.Attributes)
		for key, value := range component.Attributes {
			component.Attributes[key] = slices.Clone(value)
		}
	}
	if s.CloudInit != nil {
		s.CloudInit = new(s.CloudInit.Clone())
	}
	s.Delivery.Unwatched = slices.Clone(s.Delivery.Unwatched)
	return s
}

func cloneProblems(problems []Problem) []Problem {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Pipelines = slices.Clone(problems[i].Pipelines)
		problems[i].Fails = slices.Clone(problems[i].Fails)
	}
	return problems
}
