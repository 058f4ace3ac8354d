package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const refundStep = `{"action":"refund","arguments":{"ticket_id":"TKT-2","amount_cents":24000}}`

func raiseStep(ticket, note string) string {
	return fmt.Sprintf(`{"action":"set_priority","arguments":{"ticket_id":%q,"priority":"high","note":%q}}`, ticket, note)
}

// planOf takes the steps of each item, and more fields of the plan.
func planOf(more string, items ...string) string {
	return `countersign_plan {` + more + `"items":[{"steps":[` + strings.Join(items, `]},{"steps":[`) + `]}]}`
}

// askPlan returns the plan's ID as b's inbox has it, since the messages name its steps too.
func (s site) askPlan(b *rig.Browser, plan string) (*rig.Thread, string) {
	s.t.Helper()
	thread := s.Ask(rig.Support1, plan)
	thread.Wait(rig.Card, "Waiting")
	return thread, s.found(b.Get(""), `href="/console/requests/(\w+)"`)
}

func (s site) stepID(plan rig.Page, number int) string {
	s.t.Helper()
	return s.found(plan, fmt.Sprintf(`href="/console/requests/(\w+)">Step %d<`, number))
}

func TestAPlanIsDecidedOnItsPageAndAuditedByStep(t *testing.T) {
	s := newSite(t, "admins:", "auditors: [finance]\nadmins:", rule, "{by: [leads], sign_in: 5m}", "{by: [finance]}", "{by: [finance], reason: required}")
	lead, finance := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("finance1"))
	thread, id := s.askPlan(lead, planOf("", raiseStep("TKT-1", "&lt;script&gt;"), refundStep+","+raiseStep("TKT-2", "second"), raiseStep("TKT-4", "third")))
	path := "requests/" + id
	s.shows(lead.Get(""), 200, "A plan of 4 steps")
	page := lead.Get(path)
	s.shows(page, 200, "Item 2 applied whole", "Refund $240.00 on order ORD-2", "Sample Garage", "unverified <script>", "third", "needed to approve")
	assert.NotContains(t, page.HTML, "<script")
	assert.NotContains(t, s.SignIn(rig.As("support1")).Get(path).HTML, "checkbox")

	step := s.stepID(page, 2)
	assert.Contains(t, finance.Get("requests/"+step).HTML, id+`">This is step 2 of a plan`)
	s.refuses(finance.Decide(step, "approve", "why"), 409, "part_of_plan")

	// A tick is never passed over.
	for _, mistake := range []rig.Page{
		lead.Post(path+"/step-up", "reason", "kept", "leave_out.3", "on"),
		lead.Post(path+"/decide", "choice", "approve", "reason", "kept", "leave_out.3", "on"),
		lead.Post(path+"/decide", "choice", "deny", "reason", "kept", "leave_out.3", "on"),
		lead.Post(path+"/decide", "choice", "leave_out", "reason", "kept", "leave_out.3", "on", "leave_out.4", "on"),
	} {
		s.refuses(mistake, 422, "bad_values")
		s.shows(mistake, 422, "kept")
		assert.Contains(t, mistake.HTML, `name="leave_out.3" checked`)
	}
	assert.Contains(t, lead.Get(path).HTML, `name="leave_out.3" checked`)
	s.shows(lead.Decide(id, "leave_out", ""), 422, "Tick the items")
	for _, page := range tapTwice(lead, func(b *rig.Browser) rig.Page {
		return b.Post(path+"/decide", "choice", "leave_out", "reason", "not late", "leave_out.3", "on")
	}) {
		s.shows(page, 200, "is recorded", "lead1 left item 3 out in the console")
		assert.NotContains(t, page.HTML, "leave_out.3")
	}

	// Each step's decider meets the conditions of all.
	s.refuses(finance.Decide(id, "approve", "checked"), 403, "sign_in_required")
	for name, b := range map[string]*rig.Browser{"lead1": lead, "finance1": finance} {
		s.shows(b.StepUp(id, rig.As(name)), 200, "not approved until you confirm")
		s.refuses(b.Decide(id, "approve", ""), 422, "reason_required")
		for _, page := range tapTwice(b, func(b *rig.Browser) rig.Page { return b.Decide(id, "approve", "checked") }) {
			s.shows(page, 200, "is recorded")
		}
	}
	thread.Wait(rig.Card, "Partly applied")
	assert.Equal(t, []string{"high", "high", "low"}, []string{s.Priority("TKT-1"), s.Priority("TKT-2"), s.Priority("TKT-4")})
	s.shows(lead.Get("history"), 200, "partly applied")

	s.finds(finance, "event=applied&request="+id+"&person=finance1", "applied the refund request "+step+" (step 2 of the plan "+id+")")
	s.finds(finance, "event=left_out&request="+id, "(step 4 of the plan "+id+"), because lead1 left its item out")
	s.finds(finance, "event=partial&action=countersign_plan", id)
	before := finance.Get("requests/" + step + "/shown")
	s.shows(before, 200, "lead1 left items out", "finance1 approved", "Today: Partly applied")
	assert.NotContains(t, s.card(before), "Left out")
	assert.NotContains(t, before.HTML, "<input")
	assert.Contains(t, s.card(finance.Get(path+"/shown?decision=1")), "Left out")

	assert.EqualValues(t, 1, s.Bot.WaitMetric(`countersign_plans_total{outcome="partial"}`, 1))
	for series, want := range map[string]float64{
		`outcomes_total{action="set_priority",outcome="applied"}`: 2, `outcomes_total{action="set_priority",outcome="left_out"}`: 1,
		`outcomes_total{action="refund",outcome="applied"}`: 1, `decision_seconds_count{choice="approve"}`: 2, `decision_seconds_count{choice="leave_out"}`: 1,
	} {
		assert.Equal(t, want, s.Bot.WaitMetric("countersign_"+series, want), series)
	}
	s.Ask(rig.Support1, planOf("", raiseStep("TKT-9", "no such ticket")))
	s.Bot.WaitMetric(`countersign_plans_total{outcome="refused"}`, 1)
	_, metrics := s.Bot.Get("/metrics")
	assert.NotRegexp(t, `action="\(other\)".*} [1-9]`, metrics)
}

func TestAScheduledPlanSaysUntilWhenAndCanBeStopped(t *testing.T) {
	s := newSite(t)
	lead, asker := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("support1"))
	at := s.Clock.Now().Add(48 * time.Hour).UTC()
	for choice, b := range map[string]*rig.Browser{"deny": lead, "cancel": asker} {
		_, id := s.askPlan(lead, planOf(`"not_before":"`+at.Format(time.RFC3339)+`",`, raiseStep("TKT-1", choice), raiseStep("TKT-2", choice)))
		page := lead.Decide(id, "approve", "")
		s.shows(page, 200, "Scheduled", at.Format("2 Jan 2006, 15:04 UTC"))
		assert.Empty(t, page.Header.Get("Refresh"))
		s.shows(b.Get("history"), 200, "scheduled", "runs in")
		assert.Contains(t, offered(b.Get("requests/"+id)), choice)
		s.shows(b.Decide(id, choice, ""), 200, "ed steps 1-2 in the console")
	}
	assert.Equal(t, "low", s.Priority("TKT-1"))
}

func TestAnUnknownStepIsResolvedFromItsPlan(t *testing.T) {
	mailer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	t.Cleanup(mailer.Close)
	s := newSite(t, "\nactions:\n", "\nservices:\n  mailer: {base_url: '"+mailer.URL+"'}\nactions:\n"+
		"  mail:\n    description: Send a mail.\n    rules: [{allow: true}]\n    run: {http: {service: mailer, method: POST, url: /send}}\n")
	lead := s.SignIn(rig.As("lead1"))
	thread, id := s.askPlan(lead, planOf("", `{"action":"mail","arguments":{}},`+raiseStep("TKT-1", "mailed")))
	lead.Decide(id, "approve", "")
	thread.Wait(rig.Card, "may or may not")

	step := s.found(lead.Get("requests/"+id), `requests/(\w+)#decide">Record what happened`)
	s.shows(lead.Get(""), 200, "step 1 of a plan")
	assert.Equal(t, []string{"was_applied", "was_not_applied"}, offered(lead.Get("requests/"+step)))
	s.shows(lead.Decide(step, "was_applied", "it arrived"), 200, "is recorded", "Open the plan")
	s.shows(lead.Get("requests/"+id), 200, "lead1 recorded that step 1 was applied")
	s.Bot.WaitMetric(`countersign_plans_total{outcome="applied"}`, 1)
	assert.Equal(t, "high", s.Priority("TKT-1"))
}
