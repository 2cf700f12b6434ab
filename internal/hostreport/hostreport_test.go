package hostreport

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/readiness/readiness/cloudinit"
	"github.com/readiness/readiness/health"
	"github.com/readiness/readiness/internal/tracker"
)

type host struct {
	component.Host
	heard []string
}

func (h *host) Report(event *componentstatus.Event) {
	h.heard = append(h.heard, fmt.Sprint(event.Status(), " ", event.Attributes().AsRaw()["cloud_init.extended_status"], " ", event.Err()))
}

func (h *host) take() (heard []string) {
	synctest.Wait()
	heard, h.heard = h.heard, nil
	return heard
}

func TestCloudInitIsRecoverableWhilePendingOrFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tracked, h := tracker.New(tracker.Settings{Gate: &tracker.Gate{ReadyWhen: cloudinit.Always}}), &host{}
		go Run(t.Context(), tracked, h, true)
		assert.Empty(t, h.take())
		for _, step := range []struct {
			running   health.Running
			condition health.Condition
			want      string
		}{
			{health.CloudInitRunning, health.ConditionHealthy, "StatusRecoverableError x cloud-init cloud_init_pending: "},
			{health.CloudInitDone, health.ConditionError, "StatusRecoverableError x cloud-init cloud_init_failed: "},
			{health.CloudInitDone, health.ConditionDegraded, "StatusOK x <nil>"},
			{health.CloudInitUnknown, health.ConditionUnknown, "StatusRecoverableError x cloud-init cloud_init_unknown: "},
		} {
			tracked.SetCloudInit(health.CloudInit{Running: step.running, Condition: step.condition, ExtendedStatus: "x"})
			if heard := h.take(); assert.Len(t, heard, 1) {
				assert.Contains(t, heard[0], step.want)
			}
		}
	})
}

func TestDeliveryIsReportedOnlyWhenWantedAndOnlyWhenItIsNews(t *testing.T) {
	for withDelivery, want := range map[bool][]string{
		true:  {"StatusRecoverableError <nil> exporter:kafka export_stalled: for 10s", "StatusOK <nil> <nil>"},
		false: nil,
	} {
		synctest.Test(t, func(t *testing.T) {
			tracked, h := tracker.New(tracker.Settings{}), &host{}
			defer tracked.Close()
			id := componentstatus.NewInstanceID(component.MustNewID("kafka"), component.KindExporter)
			tracked.Report(id, componentstatus.NewEvent(componentstatus.StatusStarting))
			tracked.Report(id, componentstatus.NewEvent(componentstatus.StatusPermanentError)) // the host knows of this already
			go Run(t.Context(), tracked, h, withDelivery)
			for _, message := range []string{"for 10s", "for 12s"} {
				tracked.SetDelivery(tracker.Delivery{Findings: []tracker.Finding{{Source: "exporter:kafka", Reason: health.ReasonExportStalled, Message: message}}})
				synctest.Wait()
			}
			tracked.SetDelivery(tracker.Delivery{})
			assert.Equal(t, want, h.take())
		})
	}
}
