package cloudinit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

const (
	// maxSeconds is the year 2255, just short of what a time.Duration can hold.
	maxSeconds = 9e9
	// maxValues keeps decoding quick. A real file has dozens, but one within the
	// size limit could have millions, and take seconds and hundreds of megabytes.
	maxValues = 50_000
)

// record is what status.json or result.json says, with its text made safe.
type record struct {
	datasource string
	// stage and stages are status.json's.
	stage  health.StageName
	stages []health.CloudInitStage
	// errors is result.json's.
	errors []string
}

type recordJSON struct {
	Datasource string    `json:"datasource"`
	Errors     []*string `json:"errors"`
	Stage      string    `json:"stage"`
	Local      stageJSON `json:"init-local"`
	Network    stageJSON `json:"init"`
	Config     stageJSON `json:"modules-config"`
	Final      stageJSON `json:"modules-final"`
}

type stageJSON struct {
	Start             float64              `json:"start"`
	Finished          float64              `json:"finished"`
	Errors            []*string            `json:"errors"`
	RecoverableErrors map[string][]*string `json:"recoverable_errors"`
}

// parseRecord reads either file, as written by cloud-init 19.4 to 26.2.
func parseRecord(data []byte) (*record, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("the file is empty")
	}
	if countCommas(data) > maxValues {
		return nil, fmt.Errorf("it holds more than %d values", maxValues)
	}
	var file struct {
		V1 *recordJSON `json:"v1"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, explainJSON(err)
	}
	if file.V1 == nil {
		return nil, errors.New(`it has no "v1" object`)
	}
	v1 := file.V1
	parsed := &record{
		datasource: safetext.Message(v1.Datasource),
		stage:      health.StageName(safetext.Message(v1.Stage)),
		errors:     keepErrors(v1.Errors),
	}
	for i, stage := range [...]stageJSON{v1.Local, v1.Network, v1.Config, v1.Final} {
		if min(stage.Start, stage.Finished) < 0 || max(stage.Start, stage.Finished) > maxSeconds {
			return nil, fmt.Errorf("a time of stage %s is out of range", bootOrder[i])
		}
		parsed.stages = append(parsed.stages, health.CloudInitStage{
			Name:              bootOrder[i],
			Start:             stage.Start,
			Finished:          stage.Finished,
			Errors:            keepErrors(stage.Errors),
			RecoverableErrors: keepWarnings(stage.RecoverableErrors),
		})
	}
	return parsed, nil
}

// countCommas counts those between JSON values, not those in strings.
func countCommas(data []byte) (count int) {
	inString := false
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		case ',':
			if !inString {
				count++
			}
		}
	}
	return count
}

func explainJSON(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return fmt.Errorf("not valid JSON: %w", err)
	case mismatch.Field == "":
		return fmt.Errorf("it holds a JSON %s, not an object", mismatch.Value)
	default:
		return fmt.Errorf("%s has the wrong type: %s", mismatch.Field, mismatch.Value)
	}
}

// nextStage returns the stage after the last that started, or "" if there is none.
func (r *record) nextStage() health.StageName {
	var next health.StageName
	for i := len(r.stages) - 1; i >= 0 && r.stages[i].Start == 0; i-- {
		next = r.stages[i].Name
	}
	return next
}
