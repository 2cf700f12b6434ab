// Package health holds the values that describe a collector's health: a Snapshot of all of it, the
// Problems in it, and each Change to it. They are what the extension's Go API returns, and their
// JSON is what /v1/status and /v1/events serve.
//
// Later releases may add fields, reasons and kinds of change: ignore those you do not know.
package health
