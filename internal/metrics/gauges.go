package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// scrapeTimeout leaves time to answer within Prometheus's ten seconds.
const scrapeTimeout = 4 * time.Second

var (
	readyDesc    = prometheus.NewDesc("countersign_ready", "1 if /readyz passes.", nil, nil)
	pendingDesc  = prometheus.NewDesc("countersign_pending_requests", "Requests in the store that wait for people or for their write.", nil, nil)
	queueAgeDesc = prometheus.NewDesc("countersign_queue_age_seconds", "How long the oldest job in the store has been due without finishing.", []string{"queue"}, nil)
)

// WatchStore adds the gauges. Call it once every queue has its handler.
func (m *Metrics) WatchStore(s *store.Store, ready func(context.Context) bool) {
	for _, queue := range s.Queues() {
		m.jobFailures.WithLabelValues(queue)
	}
	m.registry.MustRegister(gauges{s, ready})
}

type gauges struct {
	store *store.Store
	ready func(context.Context) bool
}

func (gauges) Describe(to chan<- *prometheus.Desc) {
	to <- readyDesc
	to <- pendingDesc
	to <- queueAgeDesc
}

func (g gauges) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	to <- prometheus.MustNewConstMetric(readyDesc, prometheus.GaugeValue, oneIf(g.ready(ctx)))

	var pending int
	ages := map[string]time.Duration{}
	err := g.store.View(ctx, func(tx *store.Tx) error {
		pending = approvals.CountOpen(tx)
		for _, queue := range g.store.Queues() {
			ages[queue] = tx.Overdue(queue)
		}
		return nil
	})
	if err != nil {
		return // a gap, not a zero; and the other metrics matter most just now
	}
	to <- prometheus.MustNewConstMetric(pendingDesc, prometheus.GaugeValue, float64(pending))
	for queue, age := range ages {
		to <- prometheus.MustNewConstMetric(queueAgeDesc, prometheus.GaugeValue, age.Seconds(), queue)
	}
}
