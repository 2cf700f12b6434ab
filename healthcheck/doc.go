// Package healthcheck provides the extension type "health_check": the readiness engine behind the config
// and the answers of contrib's extension of that name, which it replaces in a builder manifest.
//
// The probes /livez, /readyz and /startupz are served beside contrib's routes. docs/migrating.md lists
// the keys and every deliberate difference.
package healthcheck
