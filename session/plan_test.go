package session_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	raiseStep       = `{"action":"set_priority","arguments":` + raiseArguments + `}`
	largeRefundStep = `{"action":"refund","arguments":{"ticket_id":"TKT-2","amount_cents":24000}}`
	// A rule allows this refund, so only a hold can keep the agent from it.
	smallRefund = `{"ticket_id":"TKT-1","amount_cents":100}`
	held        = "until a person speaks again"
)

// planOf gives each of items, a list of steps, its place in a plan.
func planOf(items ...string) string {
	return `{"items":[{"steps":[` + strings.Join(items, `]},{"steps":[`) + `]}]}`
}

// eager does first when it is told to go, and answers any other line with a small refund.
func eager(t *testing.T, first func(*rig.Answer)) *rig.Model {
	return rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch {
		case p.Messages[len(p.Messages)-1].Role == "tool":
			a.Say("`" + p.Last() + "`")
		case strings.Contains(p.Last(), `"text":"go"`):
			first(a)
		default:
			a.Call("refund", smallRefund)
		}
	})
}

func calling(action, arguments string) func(*rig.Answer) {
	return func(a *rig.Answer) { a.Call(action, arguments) }
}

// outcomes returns those that began a turn of the model's.
func outcomes(model *rig.Model) (lines []string) {
	for _, p := range model.Prompts() {
		if strings.HasPrefix(p.Last(), `{"outcome":`) {
			lines = append(lines, p.Last())
		}
	}
	return lines
}

func TestAPlanHasOneOutcomeAndAnItemThatWasLeftOutHoldsTheAgent(t *testing.T) {
	t.Parallel()
	model := eager(t, func(a *rig.Answer) {
		a.Call(approvals.PlanAction, planOf(raiseStep, largeRefundStep))
		a.Call(approvals.PlanAction, " "+planOf(raiseStep, largeRefundStep))
	})
	r := rig.New(t, rig.Options{Model: model, Edits: onlyAskers})
	thread := r.Ask(rig.Lead1, "go")
	thread.Wait(rig.Agent, "pending")
	card := thread.Wait(rig.Card)
	r.Click(rig.Lead1, card, "Approve")
	r.Told(rig.Lead1, "nobody may decide their own")

	thread.Ask(rig.Finance1, "leave out "+rig.RequestID(card)+" 2 because it was paid")
	r.Click(rig.Lead2, thread.Wait(rig.Card, "finance1", "it was paid"), "Approve")
	thread.Wait(rig.Agent, held)

	assert.Len(t, thread.All(rig.Card), 1, "the same plan twice in a turn is one")
	require.Len(t, outcomes(model), 1)
	assert.Regexp(t, `"state":"partial".*"steps":\[\{"step":1,"item":1,"action":"set_priority","state":"applied","data":\{"rows_affected":\[1\]\}\},`+
		`\{"step":2,"item":2,"action":"refund","state":"left_out","arguments":".*TKT-2.*"closed_by":"finance1","comment":"it was paid".*Say exactly which`, outcomes(model)[0])
	assert.Equal(t, "0", r.Value("SELECT count(*) FROM refunds"))
}

func TestAStepThatAnEditEndsHoldsTheAgentWhileItsPlanIsOpen(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Model: eager(t, func(a *rig.Answer) {
		a.Call(approvals.PlanAction, planOf(raiseStep, `{"action":"refund","arguments":{"ticket_id":"TKT-3","amount_cents":30000}}`))
		a.Call("refund", `{"ticket_id":"TKT-2","amount_cents":24000}`)
	})})
	thread := r.Ask(rig.Support1, "go")
	thread.Wait(rig.Agent, "pending")
	single := thread.Wait(rig.Card, "Sample Garage")
	r.Edit("coalesce(:note, note)", ":note")
	r.Restart()
	thread.Wait(rig.Card, "Plan", "changed")

	r.Click(rig.Finance1, single, "Approve") // which gives the agent a turn
	thread.Wait(rig.Agent, held)
	thread.Reply(rig.Support1, "now you may")
	thread.Wait(rig.Agent, `"state":"applied"`)
}

func TestAPlanThatExpiresHoldsTheAgent(t *testing.T) {
	t.Parallel()
	model := eager(t, calling(approvals.PlanAction, planOf(raiseStep, largeRefundStep)))
	r := rig.New(t, rig.Options{Model: model})
	thread := r.Ask(rig.Support1, "go")
	thread.Wait(rig.Agent, "pending")
	r.Click(rig.Finance1, thread.Wait(rig.Card), "Approve")
	require.Eventually(t, func() bool { return r.Value("SELECT count(*) FROM refunds") == "1" }, time.Minute, 10*time.Millisecond)
	r.Clock.Advance(3 * day)
	thread.Wait(rig.Agent, held)
	assert.Regexp(t, `"state":"partial".*"set_priority","state":"expired".*"refund","state":"applied"`, outcomes(model)[0])
}

func TestAnAllowedPlanIsAwaitedUnlessItMustWait(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	thread := r.Ask(rig.Support1, "plan refund ticket_id=TKT-1 amount_cents=100 then get_ticket ticket_id=TKT-2")
	assert.NotContains(t, thread.Wait(rig.Agent, "The plan was applied", "Step 2", "Wrong part delivered").PlainText(), "Request …")
	assert.Empty(t, thread.All(rig.Card))

	thread.Reply(rig.Support1, "plan not_before=2h\nrefund ticket_id=TKT-2 amount_cents=100")
	thread.Wait(rig.Agent, "The plan waits until")
	assert.Equal(t, "1", r.Value("SELECT count(*) FROM refunds"))
	r.Clock.Advance(2 * time.Hour)
	thread.Wait(rig.Agent, "Request …", "The plan was applied")
	assert.Equal(t, "2", r.Value("SELECT count(*) FROM refunds"))
}

func TestAPlanHasOnlyTheActionsOfItsAgentAndItsTrigger(t *testing.T) {
	t.Parallel()
	monitor := slacksim.Bot{ID: "B0MONITOR", Name: "monitor"}
	read := `{"action":"get_ticket","arguments":{"ticket_id":"TKT-1"}}`
	r := rig.New(t, rig.Options{
		Model: eager(t, calling(approvals.PlanAction, planOf(raiseStep, read, largeRefundStep))),
		Edits: []string{
			"name: Helpdesk agent", "actions: [get_ticket, set_priority]", "people:\n", "people:\n  monitor: {bot: B0MONITOR}\n",
			"databases:\n", "triggers:\n  night: {from: monitor, channel: " + rig.Channel + ", prompt: go, actions: [set_priority]}\ndatabases:\n",
		},
		Workspace: func(c *slacksim.Config) { c.Bots = []slacksim.Bot{monitor} },
	})
	const missing = "Step %d (%s): There is no such action."
	answer := r.Ask(rig.Support1, "go").Wait(rig.Agent, fmt.Sprintf(missing, 3, "refund"))
	assert.NotContains(t, answer.PlainText(), "get_ticket")
	r.Say(slacksim.Alert(monitor, rig.Channel, "Down", "")).Wait(rig.Agent, fmt.Sprintf(missing, 2, "get_ticket"), fmt.Sprintf(missing, 3, "refund"))
	assert.Empty(t, r.Audit("proposed"))
}

func TestAnAdminsActionKeepsTheNamePlan(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Edits: []string{"  get_ticket:", "  plan:"}})
	thread := r.Ask(rig.Support1, "plan ticket_id=TKT-1")
	thread.Wait(rig.Agent, "Box arrived crushed")
	thread.Reply(rig.Support1, "countersign_plan ```"+planOf(`{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"high","note":"a *b* c"}}`)+"```")
	r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Agent, "The plan was applied. Approved by lead1.")
	assert.Equal(t, "a *b* c", r.Value("SELECT note FROM tickets WHERE id = 'TKT-1'"))
}
