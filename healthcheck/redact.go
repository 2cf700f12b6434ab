package healthcheck

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/readiness/readiness/internal/safetext"
)

// A config holds any component's keys, so it has no more precise types than these.
type (
	object = map[string]any
	list   = []any
)

// redacted is what the collector puts for a value that a component has marked as secret.
const redacted = "[REDACTED]"

// redactConfig returns the effective config without its secrets. written is the config before its
// variables were expanded. It is never shown, since it has secrets that components hide in the other.
func redactConfig(effective, written object) any {
	for name, section := range effective {
		entries, isObject := section.(object)
		writtenEntries, _ := written[name].(object)
		if !isObject || !hasVariable(written[name]) {
			continue
		}
		if writtenEntries == nil {
			effective[name] = redacted
			continue
		}
		for id, entry := range entries {
			if writtenEntry, found := writtenEntries[id]; !found || hasVariable(writtenEntry) {
				entries[id] = onlyLiterals(entry, writtenEntry)
			}
		}
	}
	return maskLiterals(effective, false)
}

func hasVariable(written any) bool {
	switch written := written.(type) {
	case string:
		return strings.Contains(written, "${")
	case list:
		return slices.ContainsFunc(written, hasVariable)
	case object:
		return slices.ContainsFunc(slices.Collect(maps.Values(written)), hasVariable)
	}
	return false
}

// onlyLiterals keeps what was written in place. Even defaults go: a component may copy a variable's value
// to any key as it reads its config.
func onlyLiterals(effective, written any) any {
	switch effective := effective.(type) {
	case nil:
		return nil
	case object:
		if keys, isObject := written.(object); isObject || written == nil {
			kept := object{}
			for key, value := range keys {
				if inEffect, found := effective[key]; found {
					kept[key] = onlyLiterals(inEffect, value)
				}
			}
			return kept
		}
	case list:
		if items, isList := written.(list); isList && len(items) == len(effective) {
			kept := make(list, len(items))
			for i, item := range items {
				kept[i] = onlyLiterals(effective[i], item)
			}
			return kept
		}
	case string:
		if text, isText := written.(string); isText && strings.EqualFold(text, effective) {
			return effective
		}
	default:
		if written != nil && !hasVariable(written) {
			return effective
		}
	}
	return redacted
}

// secretKey matches the keys whose text is hidden even if their component has not marked it.
var secretKey = regexp.MustCompile(`(?i)(password|passwd|secret|token|api_?key|authorization|headers|headers_list)$`)

// maskLiterals hides the secrets in URLs and, if secret is set, all text but the names of headers.
func maskLiterals(value any, secret bool) any {
	switch value := value.(type) {
	case object:
		masked := make(object, len(value))
		for key, item := range value {
			masked[safetext.Mask(key)] = maskLiterals(item, secret && key != "name" || secretKey.MatchString(key))
		}
		return masked
	case list:
		for i, item := range value {
			value[i] = maskLiterals(item, secret)
		}
	case string:
		if secret && value != "" {
			return redacted
		}
		return safetext.Mask(value)
	}
	return value
}
