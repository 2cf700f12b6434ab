package client

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
)

// maxFile is ample for a bundle of certificates, and stops a read of /dev/zero.
const maxFile = 4 << 20

var headerLine = regexp.MustCompile(`^([\w!#$%&'*+.^|~-]+):([^\x00-\x08\x0a-\x1f\x7f]*)$`)

func parseHeaders(flags []string) (http.Header, error) {
	header := http.Header{}
	for _, flag := range flags {
		lines := []string{flag}
		if path, isFile := strings.CutPrefix(flag, "@"); isFile {
			content, err := readFile(path)
			if err != nil {
				return nil, fmt.Errorf("--header: %w", err)
			}
			lines = strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' })
		}
		for _, line := range lines {
			parts := headerLine.FindStringSubmatch(line)
			if parts == nil {
				// Not quoted: it is likely to be a secret.
				return nil, errors.New(`--header: use "Name: value", or @file with one such header on each line`)
			}
			header.Add(parts[1], strings.TrimSpace(parts[2]))
		}
	}
	if header.Get("User-Agent") == "" {
		header.Set("User-Agent", "readyctl")
	}
	return header, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(content) > maxFile {
		return nil, fmt.Errorf("%s is over %d MiB: is it the right file?", path, maxFile>>20)
	}
	return content, err
}
