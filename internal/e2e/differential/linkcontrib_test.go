package differential

// This file sorts after gate_test.go, so that the test binary imports contrib's extension after ours.
import _ "github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension"
