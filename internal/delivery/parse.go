package delivery

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// These keep the memory that a page costs far below its size.
const (
	batchSize  = 64 << 10
	maxLine    = 1 << 20
	maxStreams = 100_000
)

// parse reads Prometheus text. Only the lines of wanted metrics reach the parser, which builds all
// that it is given.
func parse(text io.Reader) (page, error) {
	samples, parser := page{}, expfmt.NewTextParser(model.UTF8Validation)
	var batch bytes.Buffer
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, batchSize), maxLine)
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		name, isSample := nameOf(line)
		if !isSample {
			// A read that failed leaves half a line, and is the better explanation.
			return nil, cmp.Or(lines.Err(), fmt.Errorf("line %d is not Prometheus text: check that the URL is the metrics page", number))
		}
		if _, needed := wanted[string(name)]; !needed {
			continue
		}
		batch.Write(line)
		batch.WriteByte('\n')
		if batch.Len() >= batchSize {
			if err := samples.addAll(&parser, &batch); err != nil {
				return nil, cmp.Or(lines.Err(), err)
			}
		}
	}
	if err := cmp.Or(lines.Err(), samples.addAll(&parser, &batch)); err != nil {
		return nil, err
	}
	return samples, nil
}

// nameOf is a glance at a line: enough to tell a page of other metrics from a page of something else.
func nameOf(line []byte) (name []byte, isSample bool) {
	nameEnd, lastField := bytes.IndexAny(line, "{ \t"), bytes.LastIndexAny(line, "} \t")+1
	if nameEnd < 0 {
		return nil, false
	}
	_, err := strconv.ParseFloat(string(line[lastField:]), 64)
	return line[:nameEnd], err == nil
}

func (p page) addAll(parser *expfmt.TextParser, batch *bytes.Buffer) error {
	families, err := parser.TextToMetricFamilies(batch)
	if malformed, is := errors.AsType[expfmt.ParseError](err); is {
		return fmt.Errorf("the page is not Prometheus text: %s", malformed.Msg) // its line number is the batch's
	} else if err != nil {
		return err
	}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			p.add(wanted[name], metric)
		}
	}
	if len(p) > maxStreams {
		return fmt.Errorf("the page has series for over %d components", maxStreams)
	}
	return nil
}

// add sums over the labels that do not matter here, such as the transport or the type of error.
func (p page) add(s series, metric *dto.Metric) {
	id := streamID{role: s.role, signal: s.signal}
	for _, label := range metric.GetLabel() {
		switch name := label.GetName(); {
		case name == "exporter" && s.role == exporter, name == "receiver" && s.role != exporter:
			id.component = label.GetValue()
		case name == "scraper" && s.role == scraper:
			id.scraper = label.GetValue()
		case name == "data_type" && s.signal == "":
			id.signal = label.GetValue()
		}
	}
	value := metric.GetUntyped().GetValue() // untyped, since the parser sees no TYPE lines
	if id.component == "" || items[id.signal] == "" || math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	if p[id] == nil {
		p[id] = &sample{}
	}
	p[id].values[s.measure] += value
	p[id].present[s.measure] = true
}
