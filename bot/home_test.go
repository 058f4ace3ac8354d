package bot_test

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A failingStore refuses every commit while it is set.
type failingStore struct{ atomic.Bool }

func (f *failingStore) around(commit func() error) error {
	if f.Load() {
		return errors.New("the disk is full")
	}
	return commit()
}

// home waits until user's Home tab shows all of texts.
func (d desk) home(user string, texts ...string) slacksim.Home {
	d.t.Helper()
	home, err := d.Sim.WaitHome(d.Context(), user, func(h slacksim.Home) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(h.PlainText(), text) })
	})
	d.must(err)
	return home
}

func (d desk) openHome(user string, texts ...string) slacksim.Home {
	d.t.Helper()
	d.must(d.Sim.OpenApp(d.Context(), user, "home"))
	return d.home(user, texts...)
}

func (d desk) pressAtHome(user string, home slacksim.Home, label string) {
	d.t.Helper()
	d.must(d.Sim.ClickHome(d.Context(), user, home, label, ""))
}

func TestReviewSendsTheCardIfNoModalOpens(t *testing.T) {
	onBothTransports(t, func(t *testing.T, d desk) {
		thread, card := d.pending(rig.Channel, largeRefund)
		id := rig.RequestID(card)
		d.openHome(rig.Support1, "Nothing is waiting", "You asked for", id)
		home := d.openHome(rig.Finance1, "Waiting for you", "Refund $2,500.00", id)
		assert.Subset(t, []string{"Review", "Open the thread ↗"}, home.Buttons())

		d.Sim.Fail("views.open", slacksim.Fault{Error: "expired_trigger_id", Times: slacksim.Always})
		d.pressAtHome(rig.Finance1, home, "Review")
		d.home(rig.Finance1, "being sent to your direct messages")
		first := d.direct(rig.Finance1, rig.Card)
		assert.Contains(t, first.PlainText(), "Sample Hotel")
		assert.Contains(t, string(first.Blocks), "/archives/"+rig.Channel)
		d.pressAtHome(rig.Finance1, home, "Review")
		d.direct(rig.Finance1, rig.Notice, "moved further down")
		d.Click(rig.Finance1, d.direct(rig.Finance1, rig.Card), "Approve")
		d.home(rig.Finance1, "Nothing is waiting", "You approved", id)

		d.Click(rig.Finance2, card, "Approve")
		thread.Wait(rig.Card, "Applied")
		assert.NotEqual(t, first.TS, d.direct(rig.Finance1, rig.Card, "Applied").TS)
		assert.NotContains(t, d.home(rig.Support1, "Recent outcomes", "Applied").PlainText(), "You asked for")
		_, published := d.Sim.Home(rig.Finance2)
		assert.False(t, published, "they never opened it")
	})
}

func TestHomeShowsOthersNothing(t *testing.T) {
	d := newDesk(t, rig.Options{})
	_, card := d.pending(rig.Channel, raise)
	d.must(d.Sim.OpenApp(d.Context(), rig.Lead2, "messages"))
	leads := d.openHome(rig.Lead1, rig.RequestID(card))
	d.slash(rig.Lead1, "pause refund")

	strangers := d.openHome(rig.Stranger, "send your admin this account ID: "+rig.Stranger)
	assert.NotRegexp(t, "TKT|refund|Waiting", strangers.PlainText())
	assert.Empty(t, strangers.Buttons())
	assert.Empty(t, d.openHome(rig.Finance1, "Nothing is waiting", "Paused").Buttons())

	// A button's value gives no right to anything.
	d.pressAtHome(rig.Finance1, leads, "Review")
	d.home(rig.Finance1, "No request that you took part in")
	d.pressAtHome(rig.Finance1, leads, "Pause every action")
	d.home(rig.Finance1, "Only an admin")
	assert.Empty(t, d.Sim.History(d.Sim.DM(rig.Finance1)))
	_, published := d.Sim.Home(rig.Lead2)
	assert.False(t, published)
}

func TestHomePausesResumesAndRevokes(t *testing.T) {
	d := newDesk(t, rig.Options{Edits: withGrants})
	d.openHome(rig.Lead2, "Nothing is waiting")
	thread, card := d.pending(rig.Channel, raise)
	d.home(rig.Lead2, rig.RequestID(card))

	d.pressAtHome(rig.Lead1, d.openHome(rig.Lead1, "For admins"), "Pause every action")
	d.direct(rig.Lead2, rig.Notice, "lead1 paused every action")
	d.Click(rig.Lead1, card, "Approve and grant")
	thread.Wait(rig.Card, "paused")
	assert.Equal(t, "low", d.Priority("TKT-1"))
	d.pressAtHome(rig.Lead2, d.home(rig.Lead2, "Paused", "by lead1"), "Resume every action")
	thread.Wait(rig.Card, "Applied")

	d.pressAtHome(rig.Lead2, d.home(rig.Lead2, "Grants that you can revoke", "TKT-1"), "Revoke")
	assert.NotContains(t, d.home(rig.Lead2, "is revoked").PlainText(), "Grants that")
	assert.Equal(t, "home", d.Audit("resumed")[0].Route)
	assert.Equal(t, "lead2", d.Audit("grant_ended")[0].Person)
}

func TestHomeIsKeptOnlyForAWhile(t *testing.T) {
	d := newDesk(t, rig.Options{})
	d.Sim.Fail("views.publish", slacksim.Fault{Error: "internal_error"})
	old := d.openHome(rig.Lead1, "Nothing is waiting")

	d.Clock.Advance(16 * time.Minute)
	d.openHome(rig.Lead2)
	_, card := d.pending(rig.Channel, raise)
	d.home(rig.Lead2, rig.RequestID(card))
	assert.Equal(t, old.Version, d.home(rig.Lead1).Version)
	d.openHome(rig.Lead1, rig.RequestID(card))
}

func TestHomeSaysWhenItHasNotLookedAtOlderRequests(t *testing.T) {
	d := newDesk(t, rig.Options{})
	const doubt = "Only the last 50 requests that you asked for or approved were checked"
	for range 50 {
		d.Ask(rig.Support1, raise).Wait(rig.Card)
	}
	assert.NotContains(t, d.openHome(rig.Support1, "You asked for").PlainText(), doubt)
	d.Ask(rig.Support1, raise).Wait(rig.Card)
	d.openHome(rig.Support1, doubt)
}
