package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

func cloudInitRenderer(format string, long bool) (func(health.CloudInit) (string, error), error) {
	switch format {
	case "tabular":
		return func(verdict health.CloudInit) (string, error) { return cloudInitTable(verdict, long), nil }, nil
	case "json":
		return cloudInitJSON, nil
	case "yaml":
		return cloudInitYAML, nil
	default:
		return nil, fmt.Errorf("--format: %q is not one of tabular, json or yaml", format)
	}
}

// cloudInitTable prints cloud-init's own lines first and in its order, since scripts cut them by position.
func cloudInitTable(verdict health.CloudInit, long bool) string {
	var table strings.Builder
	field := func(name, value string) { fmt.Fprintf(&table, "%s: %s\n", name, safetext.Line(value)) }
	list := func(name string, items []string) {
		fmt.Fprintf(&table, "%s:\n", safetext.Line(name))
		for _, item := range items {
			fmt.Fprintf(&table, "\t- %s\n", safetext.Line(strings.ReplaceAll(item, "\n", " ")))
		}
	}

	field("status", verdict.Status())
	if !long {
		return table.String()
	}
	field("extended_status", verdict.ExtendedStatus)
	field("boot_status_code", verdict.BootStatusCode)
	if !verdict.LastUpdate.IsZero() {
		field("last_update", verdict.LastUpdate.Format(time.RFC1123Z))
	}
	field("detail", verdict.Detail)
	if len(verdict.Errors) == 0 {
		field("errors", "[]")
	} else {
		list("errors", verdict.Errors)
	}
	if len(verdict.RecoverableErrors) == 0 {
		field("recoverable_errors", "{}")
	} else {
		list("recoverable_errors", nil)
	}
	for _, level := range slices.Sorted(maps.Keys(verdict.RecoverableErrors)) {
		list(level, verdict.RecoverableErrors[level])
	}

	field("running", string(verdict.Running))
	field("condition", string(verdict.Condition))
	if verdict.Systemd.Asked {
		field("systemd", "asked")
	} else {
		field("systemd", "not asked: "+verdict.Systemd.Reason)
	}
	if len(verdict.Stages) > 0 {
		list("stages", cloudInitStageTimes(verdict))
	}
	return table.String()
}

func cloudInitStageTimes(verdict health.CloudInit) []string {
	var lines []string
	for _, stage := range verdict.Stages {
		var state string
		switch took, known := stage.Duration(); {
		case stage.Name == verdict.Stage:
			state = "in progress"
		case known:
			state = took.Round(time.Millisecond).String()
		case stage.Start == 0:
			state = "not started"
		case stage.Finished == 0:
			state = "did not finish"
		default:
			state = "time unknown"
		}
		lines = append(lines, fmt.Sprintf("%s: %s", stage.Name, state))
	}
	return lines
}

func cloudInitJSON(verdict health.CloudInit) (string, error) {
	data, err := json.Marshal(verdict)
	if err != nil {
		return "", err
	}
	return asciiJSON(data, "  ")
}

// cloudInitYAML goes by way of JSON, so that the two cannot differ.
func cloudInitYAML(verdict health.CloudInit) (string, error) {
	data, err := json.Marshal(verdict)
	if err != nil {
		return "", err
	}
	// With these escapes, JSON is also YAML.
	escape := func(r rune) string { return fmt.Sprintf(`\U%08X`, r) }
	var document yaml.Node
	if err = yaml.Unmarshal([]byte(escapeBeyondASCII(string(data), escape)), &document); err != nil {
		return "", err
	}
	useBlockStyle(&document)

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err = encoder.Encode(&document); err == nil {
		err = encoder.Close()
	}
	return "---\n" + escapeBeyondASCII(out.String(), escape) + "...\n", err
}

// useBlockStyle drops JSON's brackets, and its quotes around plain words. All
// other text stays in double quotes, the one style in which escapes work.
func useBlockStyle(node *yaml.Node) {
	const shortestSafeWord = len("off") + 1 // Older parsers read yes, no, on and off as booleans.
	isPlain := len(node.Value) >= shortestSafeWord && strings.Trim(node.Value, "abcdefghijklmnopqrstuvwxyz_- ") == ""
	if node.Kind != yaml.ScalarNode || isPlain {
		node.Style = 0
	}
	for _, child := range node.Content {
		useBlockStyle(child)
	}
}

// escapeBeyondASCII catches what the encoders let through and a terminal would
// act on, such as the one-byte CSI and the marks that reverse text.
func escapeBeyondASCII(text string, escape func(rune) string) string {
	var out strings.Builder
	for _, r := range text {
		if r < unicode.MaxASCII {
			out.WriteRune(r)
		} else {
			out.WriteString(escape(r))
		}
	}
	return out.String()
}
