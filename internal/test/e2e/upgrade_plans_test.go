package e2e

import (
	"io/fs"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// makePlansFixture leaves open what format 2 added to the store.
func makePlansFixture(t *testing.T) fstest.MapFS {
	r := fixtureRig(t, fixtureTime, fixtureAgent)
	saveIn(t, r, "countersign.yaml", contentOf(t, filepath.Join(fixtures, "countersign.yaml"))+contentOf(t, filepath.Join(fixtures, "plans.yaml")))
	r.Start()
	approve := func(words, user, then string) *rig.Thread {
		thread := r.Ask(rig.Support1, words)
		thread.Wait(rig.Agent, fixtureReplied)
		r.Click(user, thread.Wait(rig.Card), "Approve")
		thread.Wait(rig.Card, then)
		return thread
	}
	plan := approve(askPlan, rig.Lead1, "Applied so far")
	r.Click(rig.Finance1, plan.Wait(rig.Card), "Approve")
	plan.Wait(rig.Card, "finance1")
	approve(askLater, rig.Lead1, "Approved by lead1")
	approve(askRename, rig.Lead1, "Applied").Wait(rig.Agent, "applied")

	suggested := r.Ask(rig.Support1, askLowerOther)
	suggested.Wait(rig.Agent, fixtureReplied) // by then the server knows that the card was shown
	suggested.Ask(rig.Lead1, "suggest "+rig.RequestID(suggested.Wait(rig.Card))+" priority=high")
	suggested.Wait(rig.Card, "Suggested")

	r.Ask(rig.Support1, askRemember).Wait(rig.Agent, fixtureReplied)
	r.Say(slacksim.Post{User: rig.Support1, Channel: r.Sim.DM(rig.Support1), Text: askOrder}).Wait(rig.Agent, "Sample Bakery")
	return killAndKeep(t, r)
}

func finishPlansFixture(t *testing.T, files fs.FS) {
	r := unpackFixture(t, files)
	runWell(t, r, verifyFixture, "covers them all")
	thread := threadsIn(t, r, rig.Channel)
	plan, renamed, suggested := thread(askPlan), thread(askRename), thread(askLowerOther)
	planCard, renamedCard, suggestedCard := plan.Wait(rig.Card), renamed.Wait(rig.Card), suggested.Wait(rig.Card)
	r.Start()

	// A plan and a schedule whose times have come.
	thread(askLater).Wait(rig.Card, "Applied")
	morning, err := r.Sim.WaitChannel(r.Context(), rig.Channel, rig.Is(rig.Notice, "morning"))
	require.NoError(t, err)
	r.ThreadOf(morning).Wait(rig.Agent, "Say good morning")

	// A plan with one item applied, and one vote on the other.
	r.Click(rig.Finance2, planCard, "Approve")
	plan.Wait(rig.Agent, `"state":"applied"`)

	r.Click(rig.Support1, suggestedCard, "Accept")
	suggested.Wait(rig.Card, "Applied")

	r.Click(rig.Support1, renamedCard, "Undo")
	r.Click(rig.Lead1, renamed.Wait(rig.Card, "Waiting for approval", "Wrong part delivered"), "Approve")
	renamed.Wait(rig.Card, "Undone")

	// What was typed in a thread, and the label of another.
	thread(askRemember).Reply(rig.Support1, askRenameTyped)
	thread(askRemember).Wait(rig.Agent, `"state":"applied"`)
	labelled := threadsIn(t, r, r.Sim.DM(rig.Support1))(askOrder)
	labelled.Reply(rig.Support1, askNote)
	labelled.Wait(rig.Agent, "does not accept data labelled orders")

	var state string
	require.NoError(t, openHelpdeskFile(t, r).QueryRowContext(r.Context(), `SELECT concat_ws(' | ',
		(SELECT sum(refunded_cents) FROM orders), (SELECT sum(amount_cents) FROM refunds),
		(SELECT group_concat(priority, ' ' ORDER BY id) FROM tickets WHERE id < 'TKT-3'),
		(SELECT subject FROM tickets WHERE id = 'TKT-2'), (SELECT note FROM tickets WHERE id = 'TKT-3'),
		(SELECT count(*) FROM countersign_applied))`).Scan(&state))
	assert.Equal(t, "700 | 50 | high high | marmalade | Later | 8", state)
	runWell(t, r, verifyFixture, "Not covered")
}
