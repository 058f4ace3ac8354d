//go:build integration

package replicas

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// wording is how the card and the agent state each outcome.
var wording = map[approvals.State]struct{ card, agent string }{
	approvals.Applied: {"Applied. Approved by finance1", "was applied. Approved by finance1"},
	approvals.Denied:  {"Denied by finance1. Nothing was applied", "was denied by finance1"},
	approvals.Stale:   {"Stale. Nothing was applied", "was not applied (stale)"},
}

// judge holds every account of every errand against what its people did.
func (l *load) judge() {
	t := l.t
	refunds := l.lookup(`SELECT ticket_id, string_agg(amount_cents::text, '+') FROM refunds GROUP BY 1`)
	refunded := l.lookup(`SELECT id, refunded_cents FROM orders WHERE refunded_cents <> 0`)
	ledger := l.lookup(`SELECT arguments::json->>'ticket_id', string_agg(request, '+') FROM countersign_applied GROUP BY 1`)
	events, refusals := l.auditTrail()
	assert.Equal(t, len(l.errands), len(events), "requests in the audit log")

	doubles := 0
	for _, e := range l.errands {
		thread, name := l.ThreadOf(e.root), ticket(e.n)
		cards, reports, notices := thread.All(rig.Card), thread.All(rig.Agent), thread.All(rig.Notice)
		require.NotEmpty(t, cards, name)
		id := rig.RequestID(cards[0])

		var cents, claim string
		if e.want == approvals.Applied {
			cents, claim = fmt.Sprint(refundCents), id
		}
		if !assert.Equal(t, cents, refunds[name], "refunds of %s", name) {
			t.Errorf("%s has the audit trail %v, and its card says %q", name, events[id], cards[0].PlainText())
		}
		assert.Equal(t, cents, refunded[order(e.n)], "order of %s", name)
		assert.Equal(t, claim, ledger[name], "ledger for %s", name)

		assert.Equal(t, []string{"proposed", "decision", string(e.want)}, events[id], "audit of %s", name)
		assert.Less(t, refusals[id], e.clicks, "only a repeated click on %s may be refused", name)

		doubles += l.saidOnce(name, cards, wording[e.want].card) + l.saidOnce(name, reports, wording[e.want].agent)
		for _, card := range cards {
			assert.NotContains(t, string(card.Blocks), `"button"`, name)
		}
		if e.want == approvals.Stale {
			doubles += l.saidOnce(name, notices, wording[e.want].card)
		} else {
			assert.Empty(t, notices, name)
		}
	}
	t.Logf("%d messages were posted twice", doubles)
}

// saidOnce expects one message that shows text. Slack cannot refuse a paused replica's
// late post, so there may be doubles of that very message, which it counts.
func (l *load) saidOnce(name string, messages []slacksim.Message, text string) (doubles int) {
	if !assert.NotEmpty(l.t, messages, "%s: nothing says %q", name, text) {
		return 0
	}
	for _, m := range messages {
		assert.Contains(l.t, m.PlainText(), text, "%s, one of %d", name, len(messages))
		assert.Equal(l.t, messages[0].Metadata.Field("id"), m.Metadata.Field("id"), name)
	}
	return len(messages) - 1
}

func (c *cluster) lookup(query string) map[string]string {
	rows, err := c.DB.QueryContext(c.Context(), query)
	require.NoError(c.t, err)
	defer func() { _ = rows.Close() }()
	found := map[string]string{}
	for rows.Next() {
		var key, value string
		require.NoError(c.t, rows.Scan(&key, &value))
		found[key] = value
	}
	require.NoError(c.t, rows.Err())
	return found
}

func (c *cluster) succeed(args ...string) string {
	c.t.Helper()
	output, code := c.Run(append(args, "--config", c.ConfigPath)...)
	require.Zero(c.t, code, "%.2000s", output)
	return output
}

// auditTrail verifies the chain, and returns each request's events with its refused
// decisions counted apart.
func (c *cluster) auditTrail() (events map[string][]string, refusals map[string]int) {
	require.Contains(c.t, c.succeed("audit", "verify"), "The chain is intact")
	events, refusals = map[string][]string{}, map[string]int{}
	for line := range strings.Lines(c.succeed("audit", "export")) {
		var entry struct{ Record rig.AuditRecord }
		require.NoError(c.t, json.Unmarshal([]byte(line), &entry))
		switch r := entry.Record; {
		case r.Event == "decision_refused":
			refusals[r.Request]++
		case r.Request != "":
			events[r.Request] = append(events[r.Request], r.Event)
		}
	}
	return events, refusals
}
