// Package safetext makes text from components, files and users fit to publish.
package safetext

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxMessage is the most bytes of one message that any output carries.
	MaxMessage = 4096

	cutMark = "… [cut]"
	masked  = "xxxxx"

	// maxScanned bounds the cost of masking a huge message, of which only the start is kept anyway.
	maxScanned = 16 * MaxMessage
)

var (
	// The password runs to the last "@" of the word: real ones hold "/", "?" and "@" unescaped.
	urlPassword = regexp.MustCompile(`(://[^\s:/"<>]*:)[^\s"]*@`)
	// With a "?" before the "@", it may be a password or a port and a query, so all that follows goes.
	urlEither = regexp.MustCompile(`(://[^\s:/"<>]*:)[^\s"]*\?[^\s"]*@[^\s"]*`)
	// A lone user name is usually a token.
	urlToken = regexp.MustCompile(`(://)[^\s:/?"'<>@]+@`)
	urlQuery = regexp.MustCompile(`(://[^\s?"<>]*\?)[^\s"<>]*[^\s"'<>,:;.)\]]`)
)

// Message masks the passwords and query strings of URLs in s, makes it valid UTF-8 and cuts it to
// MaxMessage bytes, with a mark. Applying it again changes nothing.
func Message(s string) string {
	if len(s) > maxScanned {
		// Half a URL would escape the patterns, so the last word goes too.
		s = s[:maxScanned]
		if url := strings.LastIndex(s, "://"); url >= 0 && !strings.ContainsFunc(s[url:], unicode.IsSpace) {
			s = s[:url]
		}
		s += " " + cutMark
	}
	s = Mask(strings.ToValidUTF8(s, "\uFFFD"))
	if len(s) <= MaxMessage {
		return s
	}
	// The spare bytes let a second pass complete a mask that the cut has split.
	end := MaxMessage - len(cutMark) - len(masked) - 1
	for !utf8.RuneStart(s[end]) {
		end--
	}
	return Mask(s[:end]) + " " + cutMark
}

// Mask hides the passwords and query strings of the URLs in s.
func Mask(s string) string {
	if !strings.Contains(s, "://") {
		return s
	}
	s = urlEither.ReplaceAllString(s, "${1}"+masked)
	s = urlPassword.ReplaceAllString(s, "${1}"+masked+"@")
	s = urlToken.ReplaceAllString(s, "${1}"+masked+"@")
	return urlQuery.ReplaceAllString(s, "${1}"+masked)
}

// Line spells out everything in s that does not print, line breaks and escape codes included, so
// that it stays one line of plain text on a terminal or in a log.
func Line(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, hidden) {
		return s
	}
	var line strings.Builder
	for _, r := range s {
		if hidden(r) {
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}

func hidden(r rune) bool { return !unicode.IsGraphic(r) }
