package scripted

import (
	"context"
	"encoding/json"
	"os"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	otelextension "go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/readiness/readiness/extension"
	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/tracker"
)

// Record is one line of the recorder's standard output. One field is set.
type Record struct {
	Heard      *Heard        `json:",omitempty"`
	Subscribed *health.Event `json:",omitempty"`
}

// Heard is a status event, as any watcher hears it from the collector.
type Heard struct {
	Event
	Source    string
	Pipelines []string
}

type recorderConfig struct {
	// Subscribe records the Go API's events too.
	Subscribe bool `mapstructure:"subscribe"`
	// Deaf leaves out the collector's status events.
	Deaf bool `mapstructure:"deaf"`
}

// NewRecorderFactory makes extensions of the type "recorder", which print Records.
func NewRecorderFactory() otelextension.Factory {
	return otelextension.NewFactory(component.MustNewType("recorder"), func() component.Config { return &recorderConfig{} },
		func(_ context.Context, _ otelextension.Settings, config component.Config) (otelextension.Extension, error) {
			return &recorder{config: config.(*recorderConfig)}, nil
		}, stability)
}

type recorder struct {
	component.ShutdownFunc
	config *recorderConfig
}

func (r *recorder) Start(_ context.Context, host component.Host) error {
	if !r.config.Subscribe {
		return nil
	}
	client, err := extension.Find(host)
	if err != nil {
		return err
	}
	go func() {
		// Never cancelled, so the leak check shows that shutdown ends it.
		for event := range client.Subscribe(context.Background()) {
			printRecord(Record{Subscribed: &event})
		}
	}()
	return nil
}

func (r *recorder) Changed(id *componentstatus.InstanceID, event *componentstatus.Event) {
	if r.config.Deaf {
		return
	}
	heard := &Heard{Source: tracker.SourceOf(id.Kind(), id.ComponentID())}
	id.AllPipelineIDs(func(pipelineID pipeline.ID) bool {
		heard.Pipelines = append(heard.Pipelines, pipelineID.String())
		return true
	})
	for word, status := range statuses {
		if status == event.Status() {
			heard.Status = word
		}
	}
	if event.Err() != nil {
		heard.Error = event.Err().Error()
	}
	heard.Attributes = event.Attributes().AsRaw()
	printRecord(Record{Heard: heard})
}

var stdout sync.Mutex

func printRecord(record Record) {
	stdout.Lock()
	defer stdout.Unlock()
	_ = json.NewEncoder(os.Stdout).Encode(record)
}
