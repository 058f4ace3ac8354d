package bot_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	fullRefund = "refund ticket_id=TKT-2 amount_cents=24000"
	amount     = "argument:amount_cents"
	refunded   = "SELECT sum(amount_cents) FROM refunds"
)

func (d desk) submit(user string, values map[string]string) {
	d.t.Helper()
	d.must(d.Sim.Submit(d.Context(), user, values))
}

// misfit submits a form that must stay open, and returns its errors.
func (d desk) misfit(user string, values map[string]string) slacksim.FormErrors {
	d.t.Helper()
	err := d.Sim.Submit(d.Context(), user, values)
	problems, ok := errors.AsType[slacksim.FormErrors](err)
	require.True(d.t, ok, "got %v", err)
	_, open := d.Sim.Modal(user)
	require.True(d.t, open)
	return problems
}

func offers(label string) func(slacksim.Message) bool {
	return func(m slacksim.Message) bool { return strings.Contains(string(m.Blocks), `"text":"`+label+`"`) }
}

func TestASuggestionTakesOneFormAndOneTap(t *testing.T) {
	onBothTransports(t, func(t *testing.T, d desk) {
		thread, card := d.pending(rig.Channel, fullRefund)
		d.Click(rig.Finance1, card, "Suggest a change…")
		form := d.modal(rig.Finance1, "amount_cents, as an amount in $", "150 means $150.00")
		assert.Contains(t, string(form.Blocks), `"initial_value":"240.00"`)

		for typed, why := range map[string]string{
			"240": "same as those on the card", "1,50": "an amount such as $150.00", "0": "at least 1", "21000": "$21000.00 or $210.00",
		} {
			assert.Contains(t, d.misfit(rig.Finance1, map[string]string{amount: typed})[amount], why)
		}
		assert.Contains(t, d.misfit(rig.Finance1, map[string]string{amount: "210", "ticket_id": "2"})["argument:ticket_id"], "ticket_id")

		d.submit(rig.Finance1, map[string]string{amount: "210", "reason": "Shipping is not ours."})
		d.Told(rig.Finance1, "amount_cents: $240.00 → $210.00")
		own := d.direct(rig.Support1, rig.Card, "$210.00", "Shipping is not ours.")
		d.Click(rig.Finance2, d.await(thread, offers("Accept")), "Accept")
		d.Told(rig.Finance2, "Only someone who asked")

		d.Click(rig.Support1, own, "Accept")
		d.Told(rig.Support1, "It needs no further approval")
		d.Told(rig.Support1, "Update on a request that you proposed: Refund $210.00")
		thread.Wait(rig.Card, "Refund $210.00", "Applied", "finance1")
		assert.Equal(t, "21000", d.Value(refunded))
		d.until(func() bool {
			return !offers("Accept")(thread.All(rig.Card)[0]) && !offers("Accept")(d.direct(rig.Support1, rig.Card))
		})
	})
}

func TestASuggestionKeepsAValueThatItsFormCannotHold(t *testing.T) {
	d := newDesk(t, rig.Options{})
	note := strings.Repeat("é", 7000)
	thread, card := d.pending(rig.Channel, raise+" note="+note)
	for user, refusal := range map[string]string{rig.Stranger: "not in Countersign's directory", rig.Support1: "their own request"} {
		d.Click(user, card, "Suggest a change…")
		d.Told(user, refusal)
	}
	assert.Zero(t, d.Sim.Calls("views.open"))

	d.Click(rig.Lead1, card, "Suggest a change…")
	d.modal(rig.Lead1, "too long for this form", "Leave this empty to keep it")
	d.submit(rig.Lead1, map[string]string{"priority": "medium"})

	d.pressAtHome(rig.Support1, d.openHome(rig.Support1, "you can accept the suggested change"), "Review")
	d.pressInModal(rig.Support1, d.modal(rig.Support1, "medium"), "Accept")
	d.modal(rig.Support1, "You have proposed request")
	thread.Wait(rig.Card, "Applied")
	assert.Equal(t, "medium", d.Priority("TKT-1"))
	assert.Equal(t, note, d.Value("SELECT note FROM tickets WHERE id = 'TKT-1'"))
}

func TestASuggestionCanBeTyped(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, fullRefund)
	id := rig.RequestID(card)
	d.tell(thread, rig.Finance1, "approve "+id+" amount_cents=21000", "Nothing was approved", "suggest "+id+" name=value")
	d.tell(thread, rig.Finance1, "suggest amount_cents=21000", "the agent has not seen that", "suggest ID name=value", id)
	d.tell(thread, rig.Finance1, "suggest "+id+" amount=210", "only ticket_id, amount_cents")
	d.tell(thread, rig.Finance1, "suggest "+id+" amount_cents=210", "$210.00 or $2.10")
	d.tell(thread, rig.Lead1, "suggest "+id+" amount=210", "do not hold a role")

	assert.Contains(t, d.Slash(rig.Finance1, "suggest "+id+" amount_cents=$210 because of shipping").PlainText(), "$240.00 → $210.00")
	d.tell(thread, rig.Support1, "accept it", "accept ID", id)
	d.tell(thread, rig.Support1, "accept "+id+" amount_cents=220.00", "takes no items or values")
	d.tell(thread, rig.Support1, "Accept "+id[20:]+".", "You accepted the change to", "You have proposed")
	d.Told(rig.Support1, "Update on a request that you proposed")
	assert.Equal(t, "21000", d.Value(refunded))
}

func TestACardStopsOfferingASuggestionThatHasExpired(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	d.tell(thread, rig.Lead1, "suggest "+rig.RequestID(card)+" priority=medium", "priority: high → medium")
	offering := d.await(thread, offers("Accept"))
	d.Clock.Advance(73 * time.Hour)
	d.until(func() bool { return !offers("Accept")(thread.All(rig.Card)[0]) })
	d.Click(rig.Support1, offering, "Accept")
	d.Told(rig.Support1, "That suggestion has expired")
}
