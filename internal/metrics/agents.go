package metrics

import (
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/countersign-dev/countersign/session"
)

// WatchAgents replaces each agent with one that counts its errors.
func (m *Metrics) WatchAgents(all []session.Assignment) {
	for i, a := range all {
		all[i].Agent = watchedAgent{a.Agent, m.modelErrors.WithLabelValues(a.Name, "outage"), m.modelErrors.WithLabelValues(a.Name, "fault")}
	}
}

type watchedAgent struct {
	agent           session.Agent
	outages, faults prometheus.Counter
}

func (w watchedAgent) Respond(ctx context.Context, turn *session.Turn) (string, error) {
	words, err := w.agent.Respond(ctx, turn)
	if _, passing := errors.AsType[*session.Outage](err); passing && ctx.Err() == nil {
		w.outages.Inc()
	} else if _, final := errors.AsType[session.Fault](err); final {
		w.faults.Inc()
	}
	return words, err
}
