// Package readiness is an OpenTelemetry Collector extension that gives one answer to "is this
// collector, and the machine under it, ready?".
//
// This package holds the factory that a builder manifest points at. The configuration, and the API
// for other components, are in package extension.
package readiness
