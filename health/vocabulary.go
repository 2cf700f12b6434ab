package health

// State is the verdict in one word, for a collector or a pipeline.
type State string

const (
	// Starting means that the pipelines are not up yet, or that cloud-init is still awaited.
	Starting State = "starting"
	// OK means that there is no problem.
	OK State = "ok"
	// Degraded means that there are problems, none of which fails a probe.
	Degraded State = "degraded"
	// Failed means that a problem fails a probe.
	Failed State = "failed"
	// Stopping means that the collector is shutting down or reloading.
	Stopping State = "stopping"
)

// Probe names one of the three questions that an orchestrator asks.
type Probe string

const (
	// Live fails when only a restart can help.
	Live Probe = "live"
	// Ready passes while the collector should be sent data.
	Ready Probe = "ready"
	// Startup passes from the moment the pipelines are first up.
	Startup Probe = "startup"
)

// Status is the state of one component instance.
type Status string

// The statuses, one for each of the collector's own.
const (
	StatusStarting         Status = "starting"
	StatusOK               Status = "ok"
	StatusRecoverableError Status = "recoverable_error"
	StatusPermanentError   Status = "permanent_error"
	StatusFatalError       Status = "fatal_error"
	StatusStopping         Status = "stopping"
	StatusStopped          Status = "stopped"
)

// Reason is the stable code of a problem.
type Reason string

// Reasons that come from a component's status.
const (
	ReasonRecoverableError Reason = "recoverable_error"
	ReasonPermanentError   Reason = "permanent_error"
	ReasonFatalError       Reason = "fatal_error"
	ReasonStuck            Reason = "stuck"
)

// Reasons that come from cloud-init.
const (
	ReasonCloudInitPending  Reason = "cloud_init_pending"
	ReasonCloudInitDegraded Reason = "cloud_init_degraded"
	ReasonCloudInitFailed   Reason = "cloud_init_failed"
	ReasonCloudInitTimeout  Reason = "cloud_init_timeout"
	ReasonCloudInitUnknown  Reason = "cloud_init_unknown"
)

// Reasons that come from the collector's own metrics.
const (
	ReasonExportStalled    Reason = "export_stalled"
	ReasonExportFailing    Reason = "export_failing"
	ReasonQueueFull        Reason = "queue_full"
	ReasonReceiverRefusing Reason = "receiver_refusing"
	ReasonScrapeFailing    Reason = "scrape_failing"
	ReasonDeliveryUnknown  Reason = "delivery_unknown"
)

// Reasons lists every reason that this release can raise.
func Reasons() []Reason {
	return []Reason{
		ReasonRecoverableError, ReasonPermanentError, ReasonFatalError, ReasonStuck,
		ReasonCloudInitPending, ReasonCloudInitDegraded, ReasonCloudInitFailed, ReasonCloudInitTimeout, ReasonCloudInitUnknown,
		ReasonExportStalled, ReasonExportFailing, ReasonQueueFull, ReasonReceiverRefusing, ReasonScrapeFailing, ReasonDeliveryUnknown,
	}
}

// Sources that are not components. A component's source is "<kind>:<id>", as in "receiver:otlp",
// and that of a part is "<its owner's source>#<name>".
const (
	SourceCloudInit = "cloud-init"
	SourceCollector = "collector"
)
