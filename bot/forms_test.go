package bot_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// submitDenial submits a form that was opened while its sender still could.
func (d desk) submitDenial(user string, card slacksim.Message, reason string) {
	d.t.Helper()
	cfg := d.Sim.Config()
	state := fmt.Sprintf(`{"request":%q,"shown":true,"at":{"channel":%q,"root":%q}}`, rig.RequestID(card), card.Channel, card.ThreadTS)
	d.must(d.Sim.DeliverInteraction(d.Context(), fmt.Appendf(nil, `{"type":"view_submission","api_app_id":%q,"team":{"id":%q},"user":{"id":%q},
		"view":{"callback_id":"countersign_deny_reason","private_metadata":%q,"state":{"values":{"reason":{"reason_text":{"value":%q}}}}}}`,
		cfg.AppID, cfg.TeamID, user, state, reason)))
}

func TestSomeoneWhoCannotDecideIsRefusedBeforeAFormOpens(t *testing.T) {
	d := newDesk(t, ruled("reason: required"))
	_, card := d.pending(rig.Channel, raise)
	for user, refusal := range map[string]string{rig.Stranger: "not in Countersign's directory", rig.Support1: "their own request", rig.Finance1: "do not hold a role"} {
		for _, label := range []string{"Approve…", "Deny with reason…", "Ask the agent…"} {
			d.Click(user, card, label)
		}
		d.Told(user, refusal)
	}
	assert.Zero(t, d.Sim.Calls("views.open"))

	for _, label := range []string{"Approve…", "Deny with reason…", "Ask the agent…"} {
		d.Click(rig.Lead1, card, label)
		_, err := d.Sim.WaitModal(d.Context(), rig.Lead1)
		d.must(err)
		d.Sim.CloseModal(rig.Lead1)
	}
	assert.Empty(t, d.Audit("decision"), "opening a form decides nothing")
	assert.Len(t, d.Audit("decision_refused"), 9)
}

func TestTheFormOfADenialOpensWhileSlackWillNotSayWhoAsks(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	hold := make(chan struct{})
	defer close(hold)
	d.Sim.Fail("users.info", slacksim.Fault{Hold: hold})
	d.Click(rig.Stranger, card, "Deny with reason…") // who may be a decider, for all that is known
	_, err := d.Sim.WaitModal(d.Context(), rig.Stranger)
	d.must(err)

	d.fill(rig.Lead1, card, "Deny with reason…", "No.")
	thread.Wait(rig.Card, "Denied by lead1")
	assert.Empty(t, d.Audit("decision_refused"))
}

func TestAMenuVouchesOnlyForItsOwnCard(t *testing.T) {
	d := newDesk(t, rig.Options{})
	_, other := d.pending(rig.Channel, raise)
	require.Equal(t, []string{"Deny with reason…", "Suggest a change…", "Ask the agent…"}, other.Menu())
	hold := make(chan struct{})
	defer close(hold)
	d.Sim.Fail(postMessage, slacksim.Fault{Hold: hold, Match: func(c slacksim.Call) bool { return strings.Contains(c.Text, "part 2 of") }})
	unshown := rig.RequestID(d.Ask(rig.Support1, longNote).Wait(rig.Notice, "part 1 of"))
	d.must(d.Sim.ChooseForged(d.Context(), rig.Lead1, other, "countersign_menu_1", "countersign_approve "+unshown))
	d.Told(rig.Lead1, "has not been shown yet")
	assert.Empty(t, d.Audit("decision"))
}

func TestAButtonThatHasMovedToTheMenuStillWorksOnAnOlderCard(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	d.must(d.Sim.ClickForged(d.Context(), rig.Lead1, card, "countersign_deny_with_reason", rig.RequestID(card)))
	_, err := d.Sim.WaitModal(d.Context(), rig.Lead1)
	d.must(err)
	d.must(d.Sim.Submit(d.Context(), rig.Lead1, map[string]string{"reason": "Not now."}))
	thread.Wait(rig.Card, "Denied by lead1", "Not now.")
}
