package health_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readiness/readiness/health"
)

func failingCloudInit() health.CloudInit {
	return health.CloudInit{
		Running: health.CloudInitRunning, Condition: health.ConditionError, ExtendedStatus: "error - running",
		BootStatusCode: "enabled-by-generator", Stage: health.StageNetwork, Datasource: "gce", Detail: "DataSourceGCE",
		Errors:            []string{"no\ndisk"},
		RecoverableErrors: map[string][]string{"WARNING": {"slow"}},
		LastUpdate:        time.Date(2026, 1, 2, 15, 4, 5, 0, time.UTC),
		Stages: []health.CloudInitStage{
			{
				Name: health.StageLocal, Unit: "cloud-init-local.service", Start: 1, Finished: 2.5,
				Errors: []string{"no\ndisk"}, RecoverableErrors: map[string][]string{"WARNING": {"slow"}},
			},
			{Name: health.StageNetwork, Start: 3},
		},
		Systemd: health.CloudInitSystemd{Asked: true},
	}
}

func TestCloudInitJSON(t *testing.T) {
	data, err := json.Marshal(failingCloudInit())
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"running": "running", "condition": "error", "status": "error", "extended_status": "error - running",
		"boot_status_code": "enabled-by-generator", "stage": "init", "datasource": "gce", "detail": "DataSourceGCE",
		"errors": ["no\ndisk"], "recoverable_errors": {"WARNING": ["slow"]},
		"last_update": "Fri, 02 Jan 2026 15:04:05 +0000", "systemd": {"asked": true},
		"init-local": {"start": 1, "finished": 2.5, "unit": "cloud-init-local.service",
			"errors": ["no\ndisk"], "recoverable_errors": {"WARNING": ["slow"]}},
		"init": {"start": 3, "finished": null, "errors": [], "recoverable_errors": {}}}`, string(data))

	var back health.CloudInit
	require.NoError(t, json.Unmarshal(data, &back))
	assert.Equal(t, failingCloudInit(), back)
	require.ErrorContains(t, json.Unmarshal([]byte(`{"last_update": "soon"}`), &back), "last_update")
}

func TestCloudInitCloneSharesNothing(t *testing.T) {
	original := failingCloudInit()
	clone := original.Clone()
	require.Equal(t, original, clone)

	clone.Errors[0] = "changed"
	clone.RecoverableErrors["WARNING"][0] = "changed"
	clone.Stages[0].Errors[0] = "changed"
	clone.Stages[0].RecoverableErrors["WARNING"][0] = "changed"
	clone.Stages[1].Start = 0
	assert.Equal(t, failingCloudInit(), original)
}

func TestCloudInitSummary(t *testing.T) {
	for want, verdict := range map[string]health.CloudInit{
		"cloud-init is running stage init, with errors: stage init-local (cloud-init-local.service): no disk": failingCloudInit(),

		"cloud-init has not started":                     {Running: health.CloudInitNotStarted},
		"cloud-init is disabled (not-installed)":         {Running: health.CloudInitDisabled, BootStatusCode: "not-installed"},
		"the state of cloud-init is unknown: /x: denied": {Running: health.CloudInitUnknown, Detail: "/x: denied"},
		"cloud-init is waiting to start stage init": {
			Running: health.CloudInitRunning,
			Stages:  []health.CloudInitStage{{Name: health.StageLocal, Start: 1, Finished: 2}, {Name: health.StageNetwork}},
		},
		"cloud-init is done, with warnings: a; b; c; and 2 more": {
			Running: health.CloudInitDone, Condition: health.ConditionDegraded,
			RecoverableErrors: map[string][]string{"WARNING": {"b", "c", "d", "e"}, "DEPRECATED": {"a"}},
		},
	} {
		assert.Equal(t, want, verdict.Summary())
	}
}

func TestCloudInitStageDuration(t *testing.T) {
	took, known := health.CloudInitStage{Start: 990.81, Finished: 991.21}.Duration()
	assert.True(t, known)
	assert.Equal(t, 400*time.Millisecond, took)

	for _, stage := range []health.CloudInitStage{{}, {Start: 3}, {Start: 9, Finished: 4}} {
		_, known = stage.Duration()
		assert.False(t, known, "%+v", stage)
	}
}
