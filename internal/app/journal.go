package app

import (
	"context"
	"log/slog"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/countersign-dev/countersign/internal/metrics"
)

// A journal turns audit records into metrics and log lines. Since it hears only of what
// was committed, neither counts a transaction that failed or ran twice.
type journal struct {
	log     *slog.Logger
	metrics *metrics.Metrics
}

func (j journal) Failed(queue string) { j.metrics.JobFailed(queue) }

func (j journal) Logged(entry []byte) {
	var e metrics.Event
	if err := json.Unmarshal(entry, &e); err != nil {
		j.log.Error("an audit record is stored, but cannot be counted", "error", err)
		return
	}
	e = j.metrics.Count(e)
	attrs := []slog.Attr{
		slog.String("event", string(e.Name)), slog.String("thread", e.Thread), slog.String("session", e.Session), slog.String("request", e.Request), slog.String("plan", e.Plan),
		slog.String("action", e.Action), slog.String("person", e.Person), slog.String("choice", string(e.Choice)), slog.String("route", e.Route), slog.String("refusal", e.Refusal),
	}
	j.log.LogAttrs(context.Background(), slog.LevelInfo, "audited", slices.DeleteFunc(attrs, func(a slog.Attr) bool { return a.Value.String() == "" })...)
}
