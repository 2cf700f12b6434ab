package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/spf13/cobra"
)

// format is the --format of status and watch.
type format string

const (
	formatText format = "text"
	formatJSON format = "json"
)

func addFormatFlag(cmd *cobra.Command) *format {
	chosen := formatText
	cmd.Flags().Var(&chosen, "format", "text for people, or json for scripts")
	return &chosen
}

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "string" }

func (f *format) Set(value string) error {
	if *f = format(value); *f != formatText && *f != formatJSON {
		return errors.New("use text or json")
	}
	return nil
}

// asciiJSON lays out the server's own JSON, on one line if indent is empty, so that no field is lost.
func asciiJSON(document json.RawMessage, indent string) (string, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", indent)
	err := encoder.Encode(document)
	return escapeBeyondASCII(out.String(), func(r rune) string {
		var escaped strings.Builder
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
		return escaped.String()
	}), err
}
