package health

import (
	"encoding/json"
	"fmt"
	"time"
)

// cloudInitJSON has cloud-init's own layout: sorted keys, and a key for each
// stage. Scripts written for "cloud-init status" depend on it.
type cloudInitJSON struct {
	BootStatusCode    string              `json:"boot_status_code"`
	Condition         Condition           `json:"condition"`
	Datasource        string              `json:"datasource"`
	Detail            string              `json:"detail"`
	Errors            []string            `json:"errors"`
	ExtendedStatus    string              `json:"extended_status"`
	Network           *cloudInitStageJSON `json:"init,omitempty"`
	Local             *cloudInitStageJSON `json:"init-local,omitempty"`
	LastUpdate        string              `json:"last_update"`
	Config            *cloudInitStageJSON `json:"modules-config,omitempty"`
	Final             *cloudInitStageJSON `json:"modules-final,omitempty"`
	RecoverableErrors map[string][]string `json:"recoverable_errors"`
	Running           Running             `json:"running"`
	Stage             *StageName          `json:"stage"`
	Status            string              `json:"status"`
	Systemd           CloudInitSystemd    `json:"systemd"`
}

type cloudInitStageJSON struct {
	Errors            []string            `json:"errors"`
	Finished          *float64            `json:"finished"`
	RecoverableErrors map[string][]string `json:"recoverable_errors"`
	Start             *float64            `json:"start"`
	Unit              string              `json:"unit,omitempty"`
}

type cloudInitStageKey struct {
	name  StageName
	value **cloudInitStageJSON
}

func (j *cloudInitJSON) stageKeys() []cloudInitStageKey {
	return []cloudInitStageKey{
		{StageLocal, &j.Local}, {StageNetwork, &j.Network}, {StageConfig, &j.Config}, {StageFinal, &j.Final},
	}
}

// MarshalJSON implements json.Marshaler. Lists and maps are never null.
func (c CloudInit) MarshalJSON() ([]byte, error) {
	out := cloudInitJSON{
		BootStatusCode: c.BootStatusCode,
		Condition:      c.Condition,
		Datasource:     c.Datasource,
		Detail:         c.Detail,
		ExtendedStatus: c.ExtendedStatus,
		Running:        c.Running,
		Stage:          nullIfZero(c.Stage),
		Status:         c.Status(),
		Systemd:        c.Systemd,
	}
	out.Errors, out.RecoverableErrors = messagesNeverNil(c.Errors, c.RecoverableErrors)
	if !c.LastUpdate.IsZero() {
		out.LastUpdate = c.LastUpdate.UTC().Format(time.RFC1123Z)
	}
	for _, key := range out.stageKeys() {
		for _, stage := range c.Stages {
			if stage.Name == key.name {
				value := cloudInitStageJSON{Unit: stage.Unit, Start: nullIfZero(stage.Start), Finished: nullIfZero(stage.Finished)}
				value.Errors, value.RecoverableErrors = messagesNeverNil(stage.Errors, stage.RecoverableErrors)
				*key.value = &value
			}
		}
	}
	return json.Marshal(out)
}

// UnmarshalJSON implements json.Unmarshaler. Empty lists and maps become nil.
func (c *CloudInit) UnmarshalJSON(data []byte) error {
	var in cloudInitJSON
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	verdict := CloudInit{
		Running:        in.Running,
		Condition:      in.Condition,
		ExtendedStatus: in.ExtendedStatus,
		BootStatusCode: in.BootStatusCode,
		Stage:          zeroIfNull(in.Stage),
		Datasource:     in.Datasource,
		Detail:         in.Detail,
		Systemd:        in.Systemd,
	}
	verdict.Errors, verdict.RecoverableErrors = messagesNilIfEmpty(in.Errors, in.RecoverableErrors)
	if in.LastUpdate != "" {
		updated, err := time.Parse(time.RFC1123Z, in.LastUpdate)
		if err != nil {
			return fmt.Errorf("last_update: %w", err)
		}
		verdict.LastUpdate = updated.UTC()
	}
	for _, key := range in.stageKeys() {
		if value := *key.value; value != nil {
			stage := CloudInitStage{Name: key.name, Unit: value.Unit, Start: zeroIfNull(value.Start), Finished: zeroIfNull(value.Finished)}
			stage.Errors, stage.RecoverableErrors = messagesNilIfEmpty(value.Errors, value.RecoverableErrors)
			verdict.Stages = append(verdict.Stages, stage)
		}
	}
	*c = verdict
	return nil
}

func nullIfZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func zeroIfNull[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func messagesNeverNil(errs []string, warnings map[string][]string) ([]string, map[string][]string) {
	if errs == nil {
		errs = []string{}
	}
	if warnings == nil {
		warnings = map[string][]string{}
	}
	return errs, warnings
}

func messagesNilIfEmpty(errs []string, warnings map[string][]string) ([]string, map[string][]string) {
	if len(errs) == 0 {
		errs = nil
	}
	if len(warnings) == 0 {
		warnings = nil
	}
	return errs, warnings
}
