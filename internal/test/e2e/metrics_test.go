package e2e

import (
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const alertRules = "../../../docs/examples/prometheus/alerts.yml"

func TestMetricsFollowARequestAcrossARestart(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	thread := r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	card := thread.Wait(rig.Card)
	assert.Positive(t, r.Bot.Metric("countersign_acknowledgement_seconds_count"))

	r.Restart()
	assert.EqualValues(t, 1, r.Bot.Metric("countersign_pending_requests"))
	assert.EqualValues(t, 1, r.Bot.Metric("countersign_ready"))
	r.Clock.Advance(2 * time.Hour)
	r.Click(rig.Support1, card, "Approve") // refused, and so no decision
	r.Click(rig.Finance1, card, "Approve")
	assert.EqualValues(t, 1, r.Bot.WaitMetric(`countersign_outcomes_total{action="refund",outcome="applied"}`, 1))
	assert.Zero(t, r.Bot.Metric("countersign_pending_requests"))
	assert.EqualValues(t, 1, r.Bot.WaitMetric(`countersign_decision_seconds_count{choice="approve"}`, 1))
	assert.InDelta(t, 7200, r.Bot.Metric(`countersign_decision_seconds_sum{choice="approve"}`), 600)

	line := r.Bot.WaitLog(`"event":"applied"`)
	assert.Contains(t, line, `"request":"`+rig.RequestID(card)+`"`)
	assert.Contains(t, line, `"session":"`+r.Audit("proposed")[0].Session+`"`)
}

func TestMetricsShowTrouble(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	model := rig.NewModel(t, func(_ rig.Prompt, a *rig.Answer) {
		switch calls.Add(1) {
		case 1:
			http.Error(a.Raw(), "busy", http.StatusServiceUnavailable)
		case 2:
			a.Call("made_up_name", "{}")
		default:
			a.Say("Done.")
		}
	})
	r := rig.New(t, rig.Options{Model: model})
	held := make(chan struct{})
	r.Sim.Fail("chat.postMessage", slacksim.Fault{Error: "invalid_auth"})
	r.Sim.Fail("chat.postMessage", slacksim.Fault{Hold: held})
	thread := r.Ask(rig.Support1, "hello")

	r.Bot.WaitLog(`will be retried","kind":"bot.speech"`)
	assert.Positive(t, r.Bot.Metric(`countersign_job_failures_total{queue="bot.speech"}`))
	r.Clock.Advance(time.Hour)
	r.Bot.WaitMetric(`countersign_queue_age_seconds{queue="bot.speech"}`, 3000)
	close(held)
	thread.Wait(rig.Agent, "Done.")
	assert.EqualValues(t, 1, r.Bot.Metric(`countersign_slack_errors_total{reason="token"}`))
	assert.EqualValues(t, 1, r.Bot.Metric(`countersign_model_errors_total{agent="Helpdesk agent",reason="outage"}`))
	assert.EqualValues(t, 1, r.Bot.Metric(`countersign_outcomes_total{action="(other)",outcome="refused"}`))
	_, page := r.Bot.Get("/metrics")
	assert.NotContains(t, page+r.Bot.Log(), "made_up_name")

	r.Edit("version: 1", "version: 2")
	r.Bot.WaitLog("was not reloaded")
	r.Bot.WaitMetric(`countersign_config_reloads_total{result="failure"}`, 1)
	assert.Zero(t, r.Bot.Metric("countersign_config_last_reload_successful"))
	r.Edit("version: 2", "version: 1")
	r.Bot.WaitMetric("countersign_config_last_reload_successful", 1)
}

func TestAlertsAndManualNameTheMetricsThatExist(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	_, page := r.Bot.Get("/metrics")
	rules, manual := contentOf(t, alertRules), contentOf(t, "../../../docs/operating/running.md")

	uses := regexp.MustCompile(`(countersign_\w+)(?:\{(\w+)=~?"([^"]+)"\})?`).FindAllStringSubmatch(rules, -1)
	require.NotEmpty(t, uses)
	for _, use := range uses {
		assert.Regexp(t, `(?m)^`+use[1]+`[ {]`, page)
		for _, value := range regexp.MustCompile(`[^|]+`).FindAllString(use[3], -1) {
			assert.Regexp(t, `(?m)^`+use[1]+`\{.*`+use[2]+`="`+regexp.QuoteMeta(value)+`"`, page)
		}
	}
	for _, family := range regexp.MustCompile(`# TYPE (countersign_\w+)`).FindAllStringSubmatch(page, -1) {
		assert.Contains(t, manual, "`"+family[1]+"`")
	}
}
