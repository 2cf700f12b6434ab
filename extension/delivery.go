package extension

import (
	"cmp"
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/readiness/readiness/internal/delivery"
	"github.com/readiness/readiness/internal/tracker"
)

// metricsEndpoint is where the collector's config says that its metrics are, or why they are nowhere.
type metricsEndpoint struct {
	url     string
	whyNone error
}

var errNoConfig = errors.New("the collector has not shown its config: set delivery::metrics_url")

func (e *Extension) watchDelivery() {
	config := e.config.Delivery
	if !config.Enabled {
		e.tracker.SetDelivery(tracker.Delivery{WhyNot: "delivery::enabled is false"})
		return
	}
	url := cmp.Or(config.MetricsURL, e.metrics.url)
	if url == "" {
		whyNot := cmp.Or(e.metrics.whyNone, errNoConfig).Error()
		e.settings.Logger.Info("Delivery is not watched, so health will not show a backend that is down", zap.String("detail", whyNot))
		e.tracker.SetDelivery(tracker.Delivery{WhyNot: whyNot})
		return
	}
	e.tracker.SetDelivery(tracker.Delivery{})
	e.sources.run(func(ctx context.Context) {
		delivery.Watch(ctx, delivery.Settings{
			URL: url, Interval: config.Interval, StallAfter: config.StallAfter, QueueThreshold: config.QueueThreshold,
			Fresh: url == e.metrics.url, Self: e.source(),
		}, e.tracker.SetDelivery)
	})
}
