package bot_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// modal waits until user's topmost modal shows all of texts.
func (d desk) modal(user string, texts ...string) (m slacksim.Modal) {
	d.t.Helper()
	d.until(func() (open bool) {
		m, open = d.Sim.Modal(user)
		return open && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.PlainText(), text) })
	})
	return m
}

func (d desk) review(user string, texts ...string) slacksim.Modal {
	d.t.Helper()
	d.pressAtHome(user, d.openHome(user, "asked by"), "Review")
	return d.modal(user, texts...)
}

func (d desk) pressInModal(user string, m slacksim.Modal, label string) {
	d.t.Helper()
	d.must(d.Sim.ClickModal(d.Context(), user, m, label))
}

func TestReviewOpensTheWholeCardAndDecidesThere(t *testing.T) {
	onBothTransports(t, func(t *testing.T, d desk) {
		thread, _ := d.pending(rig.Channel, raise+" note="+strings.Repeat("é", 7000))
		d.pressInModal(rig.Support1, d.review(rig.Support1, raiseTitle), "Approve")
		d.modal(rig.Support1, "nobody may decide their own")

		modal := d.review(rig.Lead1, raiseTitle)
		assert.Contains(t, string(modal.Blocks), "/archives/"+rig.Channel)
		assert.Equal(t, 7000, strings.Count(modal.PlainText(), "é"))
		d.pressInModal(rig.Lead1, modal, "Approve")
		d.modal(rig.Lead1, "Applied.", "lead1")
		thread.Wait(rig.Card, "Applied")
		assert.Equal(t, "high", d.Priority("TKT-1"))
	})
}

func TestAFormOpensOverAReviewAndReturnsToIt(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, _ := d.pending(rig.Channel, largeRefund)
	closed := d.review(rig.Finance2)
	d.Sim.CloseModal(rig.Finance2)
	d.pressInModal(rig.Finance1, d.review(rig.Finance1), "Deny with reason…")
	d.modal(rig.Finance1, "say what should change")
	d.must(d.Sim.Submit(d.Context(), rig.Finance1, map[string]string{"reason": "Too much"}))
	d.modal(rig.Finance1, "Denied by finance1", "Too much")
	thread.Wait(rig.Card, "Denied by finance1")

	d.pressInModal(rig.Finance2, closed, "Approve")
	d.direct(rig.Finance2, rig.Notice, "already denied")
}

func TestHomeIsDatedLeadsToPublicThreadsAndAsksBeforePausingAll(t *testing.T) {
	d := newDesk(t, rig.Options{Workspace: withChannel(private, slacksim.Private, rig.Support1, rig.Lead1)})
	_, hidden := d.pending(private, raise)
	thread, card := d.pending(rig.Channel, raise)
	home := d.openHome(rig.Lead1, "As of", rig.RequestID(hidden), rig.RequestID(card))
	for _, blocks := range []string{string(home.Blocks), string(d.slash(rig.Lead1, "").Blocks)} {
		assert.Contains(t, blocks, "/archives/"+rig.Channel+"/p"+strings.ReplaceAll(thread.Root.TS, ".", ""))
		assert.NotContains(t, blocks, private)
	}
	assert.Contains(t, string(home.Blocks), `"As of "},{"type":"date"`)
	assert.Regexp(t, `"Pause every action"[^{]*"confirm":\{"title"`, string(home.Blocks))
	assert.Equal(t, 1, strings.Count(string(home.Blocks), "Pause every action?"))
}

func TestAReviewFromBeforeAnEditGivesNoOtherGrantThanItShows(t *testing.T) {
	d := newDesk(t, ruled(granting))
	thread, _ := d.pending(rig.Channel, raise)
	old := d.review(rig.Lead1, "up to 2 more times")
	d.Edit("times: 2", "times: 200")
	thread.Wait(rig.Card, "up to 200 more times")

	d.pressInModal(rig.Lead1, old, "Approve and grant")
	again := d.modal(rig.Lead1, "200")
	require.Contains(t, again.PlainText(), "has changed since you were shown it")
	d.pressInModal(rig.Lead1, again, "Approve and grant")
	thread.Wait(rig.Card, "Applied", "Used 0 of 200")
}

func TestAFormFromBeforeAnEditGivesNoOtherGrantThanItShows(t *testing.T) {
	d := newDesk(t, ruled("reason: required, "+granting))
	thread, card := d.pending(rig.Channel, raise)
	d.Click(rig.Lead1, card, "Approve and grant…")
	d.modal(rig.Lead1, "up to 2 more times")
	d.Edit("times: 2", "times: 200")
	card = thread.Wait(rig.Card, "up to 200 more times")

	d.must(d.Sim.Submit(d.Context(), rig.Lead1, map[string]string{"reason": "Outage"}))
	d.Told(rig.Lead1, "has changed since you were shown it")
	d.fill(rig.Lead1, card, "Approve and grant…", "Outage")
	thread.Wait(rig.Card, "Applied", "Used 0 of 200")
}

func TestACardFromBeforeAnEditGivesNoOtherGrantThanItShows(t *testing.T) {
	d := newDesk(t, ruled(granting))
	thread, old := d.pending(rig.Channel, raise)
	d.Edit("times: 2", "times: 200")
	redrawn := thread.Wait(rig.Card, "up to 200 more times")

	d.Click(rig.Lead1, old, "Approve and grant")
	d.Told(rig.Lead1, "has changed since you were shown it")
	d.Click(rig.Lead1, redrawn, "Approve and grant")
	thread.Wait(rig.Card, "Applied", "Used 0 of 200")
}
