// Package colconfig reads what is needed from the collector's own config.
package colconfig

import "go.opentelemetry.io/collector/confmap"

// Pipeline lists the ids of a pipeline's components, in the order written. A connector is among the
// exporters of one pipeline and the receivers of another.
type Pipeline struct {
	Receivers  []string `json:"receivers"  mapstructure:"receivers"`
	Processors []string `json:"processors" mapstructure:"processors"`
	Exporters  []string `json:"exporters"  mapstructure:"exporters"`
}

// Pipelines returns the pipelines by id.
func Pipelines(conf *confmap.Conf) (map[string]Pipeline, error) {
	var pipelines map[string]Pipeline
	err := decode(conf, "service::pipelines", &pipelines)
	return pipelines, err
}

func decode[T any](conf *confmap.Conf, key string, into *T) error {
	block, err := conf.Sub(key)
	if err != nil {
		return err
	}
	return block.Unmarshal(into, confmap.WithIgnoreUnused())
}
