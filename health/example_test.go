package health_test

import (
	"encoding/json"
	"fmt"

	"github.com/readiness/readiness/health"
)

// A Snapshot is also what /v1/status serves.
func ExampleSnapshot() {
	body := `{"health": "degraded", "probes": {"live": true, "ready": true, "startup": true},
		"problems": [{"source": "exporter:otlp_grpc", "pipelines": ["traces"], "reason": "export_stalled", "fails": []}]}`

	var snapshot health.Snapshot
	if err := json.Unmarshal([]byte(body), &snapshot); err != nil {
		panic(err)
	}
	for _, problem := range snapshot.Problems {
		if problem.Reason == health.ReasonExportStalled {
			fmt.Println(problem.Source, "is stalled; ready:", snapshot.Probes.Ready)
		}
	}
	// Output: exporter:otlp_grpc is stalled; ready: true
}
