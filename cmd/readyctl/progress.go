package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/readiness/readiness/internal/safetext"
)

// progressLine keeps one line of a terminal up to date. Anywhere else it
// prints nothing, so that logs stay short.
type progressLine struct {
	terminal *os.File // nil if there is none
	began    time.Time
	shown    bool
}

func newProgressLine(stderr io.Writer) *progressLine {
	return &progressLine{terminal: terminalOf(stderr), began: time.Now()}
}

// tick fires when the time shown is out of date.
func (p *progressLine) tick() <-chan time.Time {
	if p.terminal == nil {
		return nil
	}
	return time.After(time.Second - time.Since(p.began)%time.Second)
}

func (p *progressLine) show(text string) {
	if p.terminal == nil {
		return
	}
	line := []rune(fmt.Sprintf("[%v] %s", time.Since(p.began).Truncate(time.Second), safetext.Line(text)))
	// A line that wrapped could not be cleared.
	width, _, err := term.GetSize(int(p.terminal.Fd()))
	if err != nil || width <= 0 {
		width = 80
	}
	fmt.Fprint(p.terminal, string(line[:min(len(line), width-1)]))
	p.shown = true
}

func (p *progressLine) clear() {
	if p.shown {
		fmt.Fprint(p.terminal, "\r\x1b[K")
		p.shown = false
	}
}
