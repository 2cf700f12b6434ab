package delivery

import "strings"

// measure is what a series says of a stream.
type measure int

const (
	succeeded  measure = iota // sent, accepted or scraped
	failed                    // given up on, refused or errored
	turnedAway                // refused by a sending queue
	inFlight
	queueSize
	queueCapacity
	measures
)

// role is the sort of thing that a stream passes through.
type role string

const (
	exporter role = "exporter"
	receiver role = "receiver"
	scraper  role = "scraper"
)

// streamID names one signal's flow through one component.
type streamID struct {
	role      role
	component string
	scraper   string
	signal    string
}

func (id streamID) source() string {
	if id.role == exporter {
		return "exporter:" + id.component
	}
	return "receiver:" + id.component
}

// sample is what one page says of a stream. Counters are absent until first used.
type sample struct {
	values  [measures]float64
	present [measures]bool
}

type page map[streamID]*sample

// series says how to read a metric. One with no signal has it in its data_type label.
type series struct {
	role    role
	measure measure
	signal  string
}

// items is what each signal's counters count, as their names end.
var items = map[string]string{
	"traces": "spans", "metrics": "metric_points", "logs": "log_records", "profiles": "profile_samples",
}

func itemsOf(signal string) string { return strings.ReplaceAll(items[signal], "_", " ") }

// wanted holds every metric that is read, by its name under any naming flags.
var wanted = func() map[string]series {
	byName := map[string]series{
		"otelcol_exporter_in_flight_requests": {exporter, inFlight, ""},
		"otelcol_exporter_queue_size":         {exporter, queueSize, ""},
		"otelcol_exporter_queue_capacity":     {exporter, queueCapacity, ""},
	}
	for prefix, counter := range map[string]series{
		"otelcol_exporter_sent_":           {role: exporter, measure: succeeded},
		"otelcol_exporter_send_failed_":    {role: exporter, measure: failed},
		"otelcol_exporter_enqueue_failed_": {role: exporter, measure: turnedAway},
		"otelcol_receiver_accepted_":       {role: receiver, measure: succeeded},
		"otelcol_receiver_refused_":        {role: receiver, measure: failed},
		"otelcol_receiver_failed_":         {role: receiver, measure: failed}, // split from refused by a feature gate
		"otelcol_scraper_scraped_":         {role: scraper, measure: succeeded},
		"otelcol_scraper_errored_":         {role: scraper, measure: failed},
	} {
		for signal, suffix := range items {
			counter.signal = signal
			byName[prefix+suffix], byName[prefix+suffix+"_total"] = counter, counter
		}
	}
	return byName
}()
