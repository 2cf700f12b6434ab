package scripted

import (
	"context"
	"os"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/scraper"
	"go.opentelemetry.io/collector/scraper/scrapererror"
	"go.opentelemetry.io/collector/scraper/scraperhelper"
)

type scraperConfig struct {
	Controller scraperhelper.ControllerConfig `mapstructure:",squash"`
	Path       string                         `mapstructure:"path"`
}

// NewScraperFactory makes receivers of the type "file_size", which scrape a file's size on scraperhelper.
func NewScraperFactory() receiver.Factory {
	scraperType := component.MustNewType("file_size")
	newConfig := func() component.Config { return &scraperConfig{Controller: scraperhelper.NewDefaultControllerConfig()} }
	return receiver.NewFactory(scraperType, newConfig, receiver.WithMetrics(
		func(_ context.Context, settings receiver.Settings, c component.Config, next consumer.Metrics) (receiver.Metrics, error) {
			config := c.(*scraperConfig)
			sizes, err := scraper.NewMetrics(config.scrape)
			if err != nil {
				return nil, err
			}
			return scraperhelper.NewMetricsController(&config.Controller, settings, next, scraperhelper.AddMetricsScraper(scraperType, sizes))
		}, stability))
}

func (c *scraperConfig) scrape(context.Context) (pmetric.Metrics, error) {
	metrics := pmetric.NewMetrics()
	info, err := os.Stat(c.Path)
	if err != nil {
		return metrics, scrapererror.NewPartialScrapeError(err, 1)
	}
	size := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
	size.SetName("file.size")
	size.SetEmptyGauge().DataPoints().AppendEmpty().SetIntValue(info.Size())
	return metrics, nil
}
