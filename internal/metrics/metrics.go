// Package metrics keeps the Prometheus metrics. Every label comes from a fixed list or
// from the configuration, never from a message or an agent.
//
// Counters say what this process did, and can miss an event at a crash. The gauges of requests
// and queues are read from the store at each scrape. So they are right after a restart, the same
// on every replica, and absent while the store cannot be read.
//
// A decision on a plan is timed once, and its steps are not timed. Each step's outcome is counted
// under its own action. A job that is backing off is not due, so it adds nothing to its queue's age.
package metrics

import (
	"net/http"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/version"
)

// scrapesAtOnce bounds what a route without credentials can ask of the store.
const scrapesAtOnce = 4

// Metrics are those of one server.
type Metrics struct {
	registry *prometheus.Registry

	acknowledgement prometheus.Histogram
	unstored        prometheus.Counter
	decision        *prometheus.HistogramVec
	outcomes        *prometheus.CounterVec
	plans           *prometheus.CounterVec
	jobFailures     *prometheus.CounterVec
	slackErrors     *prometheus.CounterVec
	modelErrors     *prometheus.CounterVec
	reloads         *prometheus.CounterVec
	reloaded        prometheus.Gauge

	actions actionNames
}

// New returns metrics at zero. A series that only appeared with its first event would
// hide that event from rate and increase.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		registry: registry,
		acknowledgement: with.NewHistogram(prometheus.HistogramOpts{
			Name: "countersign_acknowledgement_seconds", Help: "Time from reading a delivery to being able to acknowledge it. Slack allows 3 s.",
			Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 1.5, 2, 3},
		}),
		decision: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "countersign_decision_seconds", Help: "Time from a proposal to each approval or denial that was accepted.",
			Buckets: []float64{10, 30, 60, 300, 900, 1800, 3600, 4 * 3600, 24 * 3600, 72 * 3600},
		}, []string{"choice"}),
		unstored:    counter("countersign_unstored_deliveries_total", "Deliveries that could not be stored, and so were not acknowledged.").WithLabelValues(),
		outcomes:    counter("countersign_outcomes_total", "Requests and steps of plans that settled, and proposals that were refused outright.", "action", "outcome"),
		plans:       counter("countersign_plans_total", "Plans that settled or were refused outright.", "outcome"),
		jobFailures: counter("countersign_job_failures_total", "Attempts at a job that failed and will be repeated.", "queue"),
		slackErrors: counter("countersign_slack_errors_total", "Calls to Slack's Web API that failed.", "reason"),
		modelErrors: counter("countersign_model_errors_total", "Attempts at a turn that the agent's model or program did not finish.", "agent", "reason"),
		reloads:     counter("countersign_config_reloads_total", "Reloads of the configuration.", "result"),
		reloaded: with.NewGauge(prometheus.GaugeOpts{
			Name: "countersign_config_last_reload_successful", Help: "0 while an old configuration stays in force because the new one does not load.",
		}),
	}
	with.NewGauge(prometheus.GaugeOpts{
		Name: "countersign_build_info", Help: "Always 1.",
		ConstLabels: prometheus.Labels{"version": version.String(), "go_version": runtime.Version()},
	}).Set(1)
	m.reloaded.Set(1)
	m.reloads.WithLabelValues("success")
	m.reloads.WithLabelValues("failure")
	for _, choice := range timedChoices {
		m.decision.WithLabelValues(string(choice))
	}
	for _, outcome := range planOutcomes {
		m.plans.WithLabelValues(string(outcome))
	}
	for _, trouble := range []bot.Trouble{bot.RateLimited, bot.TokenRefused, bot.CallRefused, bot.Unavailable} {
		m.slackErrors.WithLabelValues(string(trouble))
	}
	return m
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: scrapesAtOnce})
}

// Delivered implements [bot.Observer].
func (m *Metrics) Delivered(took time.Duration, stored bool) {
	if stored {
		m.acknowledgement.Observe(took.Seconds())
	} else {
		m.unstored.Inc()
	}
}

// CallFailed implements [bot.Observer].
func (m *Metrics) CallFailed(why bot.Trouble) { m.slackErrors.WithLabelValues(string(why)).Inc() }

// JobFailed counts an attempt that returned an error.
func (m *Metrics) JobFailed(queue string) { m.jobFailures.WithLabelValues(queue).Inc() }

// Reloaded counts a reload.
func (m *Metrics) Reloaded(ok bool) {
	result := "failure"
	if ok {
		result = "success"
	}
	m.reloaded.Set(oneIf(ok))
	m.reloads.WithLabelValues(result).Inc()
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
