package tracker

import (
	"encoding/json"
	"fmt"
	"math"

	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

const (
	maxAttributes     = 64
	maxAttributeDepth = 8
	cutAttribute      = "[cut]"
)

var statusWords = [...]health.Status{
	componentstatus.StatusNone:             "",
	componentstatus.StatusStarting:         health.StatusStarting,
	componentstatus.StatusOK:               health.StatusOK,
	componentstatus.StatusRecoverableError: health.StatusRecoverableError,
	componentstatus.StatusPermanentError:   health.StatusPermanentError,
	componentstatus.StatusFatalError:       health.StatusFatalError,
	componentstatus.StatusStopping:         health.StatusStopping,
	componentstatus.StatusStopped:          health.StatusStopped,
}

// errorText is the event's error, fit to publish.
func errorText(event *componentstatus.Event) (text string) {
	if event.Err() == nil {
		return ""
	}
	defer func() {
		if recover() != nil { // as with a nil pointer in an error's clothing
			text = fmt.Sprintf("an error of type %T, whose Error method panics", event.Err())
		}
	}()
	return safetext.Message(event.Err().Error())
}

func hasAttributes(event *componentstatus.Event) bool {
	return event.Attributes() != (pcommon.Map{}) && event.Attributes().Len() > 0
}

// detached returns an event that is safe to keep: the attributes are still the component's own map.
func detached(event *componentstatus.Event) *componentstatus.Event {
	if !hasAttributes(event) {
		return event
	}
	kept := componentstatus.NewEvent(event.Status(), componentstatus.WithError(event.Err()))
	event.Attributes().CopyTo(kept.Attributes())
	return kept
}

// attributesOf is the event's attributes, fit to publish.
func attributesOf(event *componentstatus.Event) map[string]json.RawMessage {
	if !hasAttributes(event) {
		return nil
	}
	return encodeMap(event.Attributes(), maxAttributeDepth)
}

func encodeMap(values pcommon.Map, depth int) map[string]json.RawMessage {
	encoded := map[string]json.RawMessage{}
	for key, value := range values.All() {
		if len(encoded) == maxAttributes {
			encoded[cutAttribute] = encode(values.Len() - maxAttributes)
			break
		}
		encoded[safetext.Message(key)] = encodeValue(value, depth)
	}
	return encoded
}

// encodeValue keeps a value's type, unless JSON cannot hold it or it has to be cut.
func encodeValue(value pcommon.Value, depth int) json.RawMessage {
	var whole json.RawMessage
	switch kind := value.Type(); {
	case depth == 0:
		return encode(cutAttribute)
	case kind == pcommon.ValueTypeMap:
		whole = encode(encodeMap(value.Map(), depth-1))
	case kind == pcommon.ValueTypeSlice:
		items, size := []json.RawMessage{}, 0
		for _, item := range value.Slice().All() {
			items = append(items, encodeValue(item, depth-1))
			if size += len(items[len(items)-1]); size > safetext.MaxMessage {
				break
			}
		}
		whole = encode(items)
	case kind == pcommon.ValueTypeStr, kind == pcommon.ValueTypeBytes,
		kind == pcommon.ValueTypeDouble && (math.IsNaN(value.Double()) || math.IsInf(value.Double(), 0)):
		return encode(safetext.Message(value.AsString()))
	default:
		return encode(value.AsRaw())
	}
	if len(whole) > safetext.MaxMessage {
		return encode(safetext.Message(string(whole)))
	}
	return whole
}

func encode[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value) // encodeValue passes only what JSON can hold
	return encoded
}
