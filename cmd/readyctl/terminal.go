package main

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/safetext"
)

// style is the parameters of an ANSI escape code.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// painter makes text safe for a terminal, and colours it if it may.
type painter struct{ colour bool }

func newPainter(out io.Writer) painter {
	return painter{colour: terminalOf(out) != nil && os.Getenv("NO_COLOR") == ""}
}

// terminalOf returns out if it is a terminal that takes escape codes, or else nil.
func terminalOf(out io.Writer) *os.File {
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return file
	}
	return nil
}

func (p painter) paint(s style, text string) string {
	text = safetext.Line(text)
	if !p.colour || s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// styleOf gives the colour of a health, a status, or the end of a change.
func styleOf(word string) style {
	switch word {
	case string(health.OK), health.Pass, health.Clear:
		return green
	case string(health.Degraded), string(health.StatusRecoverableError), health.Raised:
		return yellow
	case string(health.Failed), string(health.StatusPermanentError), string(health.StatusFatalError), health.Fail:
		return red
	case string(health.Starting), string(health.Stopping):
		return cyan
	}
	return plain
}
