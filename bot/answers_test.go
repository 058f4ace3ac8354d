package bot_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	refund240  = "refund ticket_id=TKT-2 amount_cents=24000"
	raiseTitle = "Change the priority of TKT-1"
)

// tell mentions the bot in a thread, and waits for a new private answer that has all of texts.
func (d desk) tell(thread *rig.Thread, user, line string, texts ...string) slacksim.Message {
	d.t.Helper()
	before := d.Sim.Ephemerals(user)
	thread.Ask(user, line)
	return d.Answer(user, before, texts...)
}

// typedRoutes runs a test with each way to type a decision.
func typedRoutes(t *testing.T, test func(d desk, thread *rig.Thread, id string, say func(user, line string, texts ...string) slacksim.Message)) {
	t.Parallel()
	for _, route := range []string{"slash", "message"} {
		t.Run(route, func(t *testing.T) {
			d := newDesk(t, rig.Options{})
			thread, card := d.pending(rig.Channel, refund240)
			test(d, thread, rig.RequestID(card), func(user, line string, texts ...string) slacksim.Message {
				d.t.Helper()
				if route == "slash" {
					return d.slash(user, line, texts...)
				}
				return d.tell(thread, user, line, texts...)
			})
		})
	}
}

func TestATypedApprovalIsFollowedByItsOutcome(t *testing.T) {
	typedRoutes(t, func(d desk, _ *rig.Thread, id string, say func(user, line string, texts ...string) slacksim.Message) {
		const title = "Refund $240.00 on order ORD-2"
		assert.NotContains(d.t, say(rig.Support2, "approve "+id, "do not hold a role").PlainText(), "Refund")
		d.slash(rig.Lead1, "pause refund")
		say(rig.Finance1, "approve `…"+id[20:]+"`", "You approved: "+title, id)
		assert.Contains(d.t, d.Told(rig.Finance1, "Update on a request that you approved: "+title).PlainText(), "On hold.")

		d.Clock.Advance(5 * time.Minute)
		d.Exec(`UPDATE orders SET customer = 'Another' WHERE id = 'ORD-2'`)
		d.slash(rig.Lead1, "resume refund")
		d.direct(rig.Finance1, rig.Notice, title, "Stale. Nothing was applied.", id)
	})
}

func TestATypedApprovalWithAChangeOrASecondIDApprovesNothing(t *testing.T) {
	typedRoutes(t, func(d desk, thread *rig.Thread, id string, say func(user, line string, texts ...string) slacksim.Message) {
		otherThread, card := d.pending(rig.Channel, largeRefund)
		other := rig.RequestID(card)
		for _, words := range []string{"amount_cents=15000", "ok amount = 150", "amount_cents: 15000", "amount_cents 15000", "15000", "for $150", "but only half"} {
			say(rig.Finance1, "approve "+id+" "+words, "Nothing was approved", "look like a change")
		}
		for _, words := range []string{" " + other, "," + other[20:], " and …" + other[20:], " fine, and also " + other, " " + other + " amount_cents=1"} {
			say(rig.Finance1, "approve "+id+words, "Nothing was approved", "more than one request")
		}

		say(rig.Finance2, "deny "+other+" "+id+" amount_cents=1", "You denied: Refund $2,500.00", "that request only")
		otherThread.Wait(rig.Card, "Denied by finance2")
		say(rig.Finance1, "approve "+id+" 2 parts broke, unlike "+other+", see https://example.com/?t=1", "You approved")
		thread.Wait(rig.Agent, "Request …"+id[20:], "Refund $240.00 on order ORD-2", "was applied")
		assert.Contains(d.t, d.Told(rig.Finance1, "Update on a request").PlainText(), "Applied.")
		assert.Len(d.t, d.Audit("decision"), 2)
		assert.Len(d.t, d.Audit("decision_refused"), 12)
	})
}

func TestAMistypedControlGetsHelpAndMakesNoRequester(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	id := rig.RequestID(card)
	for line, form := range map[string]string{
		"approve": "approve ID", "Approved!": "approve ID", "approve this one please": "approve ID", "approve, looks good to me": "approve ID",
		"deny": "deny ID", "deny " + id[22:]: "deny ID", "cancel": "cancel ID", "cancel that": "cancel ID", "cancel payment": "cancel ID",
		"pause": "pause all", "pause refunds": "pause all", "pause all now": "pause all", "grant": "grant ID",
	} {
		d.tell(thread, rig.Lead1, line, "Nothing was done", "Write the command like this: "+form)
	}
	d.tell(thread, rig.Lead2, "approve", id, raiseTitle)
	assert.NotContains(t, d.tell(thread, rig.Finance1, "approve", "approve ID").PlainText(), id)
	assert.NotContains(t, d.tell(thread, rig.Stranger, "pause", "pause all").PlainText(), "refund")

	d.tell(thread, rig.Support1, "cancel "+id+" wrong ticket", "You cancelled: "+raiseTitle)
	thread.Reply(rig.Support1, "set_priority ticket_id=TKT-1 priority=medium")
	d.Click(rig.Lead1, thread.Wait(rig.Card, "Waiting", "medium"), "Approve")
	thread.Wait(rig.Card, "Applied")
	for _, sentence := range []string{"cancel order 12 for the customer", "cancel 123456 and refund it", "approve the leave of kim", "ask finance"} {
		d.Ask(rig.Support1, sentence).Wait(rig.Agent, "I take commands")
	}
	assert.Empty(t, d.Audit("paused"))
}

func TestStatusSaysWhereEachRequestStands(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	id := rig.RequestID(card)
	thread.Drain(rig.Lead1)
	thread.Reply(rig.Support1, "status")
	thread.Wait(rig.Notice, "proposes from now on: support1, lead1", id+" is pending: "+raiseTitle, "Can still approve it: lead1, lead2.")

	d.slash(rig.Lead2, "pause all")
	d.Click(rig.Lead1, card, "Approve")
	thread.Wait(rig.Card, "On hold")
	thread.Reply(rig.Support1, "status")
	thread.Wait(rig.Notice, id+" is on hold", "Approved by lead1.", "resume every action")
}

func TestAQuestionCanUseTheReadsThatItsAskerCould(t *testing.T) {
	t.Parallel()
	const (
		anyone  = "      - allow: true\n"
		finance = `"finance" in r.roles`
	)
	for name, c := range map[string]struct{ rules, answer string }{
		"allowed":             {anyone, "subject"},
		"allowed to them":     {"      - {when: 'requesters.exists(r, " + finance + ")', allow: true}\n", "subject"},
		"not allowed to them": {"      - {when: 'requesters.exists(r, r.name == \"support1\")', allow: true}\n", "(refused)"},
		"not for the thread":  {"      - {when: 'requesters.all(r, " + finance + ")', allow: true}\n", "those who take part"},
		"needs a card":        {"      - approve: {by: [leads]}\n", "reads that need no approval"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, rig.Options{Edits: []string{"    rules:\n" + anyone, "    rules:\n" + c.rules}})
			thread, card := d.pending(rig.Channel, refund240)
			d.ask(rig.Finance1, card, "get_ticket ticket_id=TKT-2")
			thread.Wait(rig.Agent, c.answer)
			d.ask(rig.Finance1, card, "refund ticket_id=TKT-1 amount_cents=100")
			assert.NotContains(t, thread.Wait(rig.Agent, commandsAnswer, "get_ticket").PlainText(), "amount_cents")
			d.Click(rig.Finance1, card, "Approve")
			thread.Wait(rig.Card, "Applied")
			assert.Len(t, thread.All(rig.Card), 1)
			if c.answer == "subject" {
				assert.Equal(t, []string{"finance1"}, d.Audit("allowed")[0].Requesters)
			} else {
				assert.Empty(t, d.Audit("allowed"))
			}
		})
	}
}

func TestAModelIsToldWhichRequestSettled(t *testing.T) {
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if strings.Contains(p.Last(), "Pay it") {
			a.Call("refund", `{"ticket_id":"TKT-2","amount_cents":24000}`)
		} else {
			a.Say("Heard " + map[bool]string{true: "the outcome"}[strings.Contains(p.Last(), `{"outcome"`)])
		}
	})
	d := newDesk(t, rig.Options{Model: model})
	thread := d.Ask(rig.Support1, "Pay it")
	d.Click(rig.Finance1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Agent, "Heard the outcome")
	assert.Contains(t, model.Newest().Last(), `\"ticket_id\":\"TKT-2\"`)
	assert.NotContains(t, model.Newest().Last(), "ORD-2", "the title quotes a fact")
}
