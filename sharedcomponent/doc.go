// Package sharedcomponent lets one component serve several pipelines, such as a receiver that takes
// traces, metrics and logs on one port.
//
// A factory calls Map.LoadOrStore once for each instance that the collector asks it for, and returns
// the handle. The component behind the handles starts once and stops once. What it reports goes to
// each instance that has been started and not stopped.
package sharedcomponent
