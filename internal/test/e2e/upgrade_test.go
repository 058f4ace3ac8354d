package e2e

import (
	"archive/zip"
	"database/sql"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const verifyFixture = "audit verify --key audit.pub --checkpoint checkpoint.json"

// If this fails, so would someone's upgrade. Mend the code, and leave the fixture alone.
func TestUpgradeFinishesWhatEarlierVersionsBegan(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(fixtures, "*.zip"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive, err := zip.OpenReader(path)
			require.NoError(t, err)
			defer func() { require.NoError(t, archive.Close()) }()
			name := filepath.Base(path)
			s, known := scenarios[name[strings.IndexAny(name, "-."):]]
			require.True(t, known)
			s.finish(t, archive)
		})
	}
}

// unpackFixture returns a stopped rig, half an hour after the fixture was made. A fixture holds
// a store, its configuration, its actions' database, Slack's messages and a checkpoint. The rig
// opens that database under the path that it had then, so no policy version changes.
func unpackFixture(t *testing.T, files fs.FS) *rig.Rig {
	r := fixtureRig(t, fixtureTime.Add(30*time.Minute), fixtureAgent)
	require.NoError(t, os.Remove(r.ConfigPath))
	require.NoError(t, os.Remove(filepath.Join(r.Dir, "helpdesk.db")))
	require.NoError(t, os.CopyFS(r.Dir, files))
	data, err := fs.ReadFile(files, "slack.json")
	require.NoError(t, err)
	var messages []slacksim.Message
	require.NoError(t, json.Unmarshal(data, &messages))
	require.NoError(t, r.Sim.Import(messages))
	if rig.OnPostgres {
		r.Edit("path: data/countersign.db", "postgres: ${STORE_URL}")
		runWell(t, r, "store migrate --from data/countersign.db")
	}
	return r
}

func openHelpdeskFile(t *testing.T, r *rig.Rig) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(r.Dir, "helpdesk.db")+"?_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// threadsIn finds the threads that a channel has now, by their first words.
func threadsIn(t *testing.T, r *rig.Rig, channel string) func(words string) *rig.Thread {
	roots := r.Sim.History(channel)
	return func(words string) *rig.Thread {
		i := slices.IndexFunc(roots, func(m slacksim.Message) bool { return strings.HasSuffix(m.Text, words) })
		require.GreaterOrEqual(t, i, 0, words)
		return r.ThreadOf(roots[i])
	}
}

func finishFixture(t *testing.T, files fs.FS) {
	r := unpackFixture(t, files)
	runWell(t, r, verifyFixture, "covers them all")
	thread := threadsIn(t, r, rig.Channel)
	voted, offered, budgeted, unposted := thread(askRefund), thread(askRaiseOther), thread(askMoreCredit), thread(askUnposted)
	// These are the cards as the earlier version drew them, whatever this one makes of them.
	votedCard, offeredCard, budgetedCard := voted.Wait(rig.Card), offered.Wait(rig.Card), budgeted.Wait(rig.Card)
	require.Empty(t, unposted.All(rig.Card))
	r.Start()

	// Queued jobs and a timer that fell due.
	thread(askSlowly).Wait(rig.Agent, askSlowly)
	r.Click(rig.Finance1, unposted.Wait(rig.Card), "Deny")
	unposted.Wait(rig.Card, "Denied by finance1")
	_, err := r.Sim.WaitChannel(r.Context(), r.Sim.DM(rig.Lead1), rig.Is(rig.Notice, "Still waiting"))
	require.NoError(t, err)

	// A reservation and a vote, in a session that has ended.
	r.Ask(rig.Support1, askRefund).Wait(rig.Agent, rig.RequestID(votedCard))
	r.Click(rig.Finance1, votedCard, "Approve")
	r.Told(rig.Finance1, "already")
	r.Click(rig.Finance2, votedCard, "Approve")
	voted.Wait(rig.Card, "Applied", "finance1", "finance2")

	// A budget with one charge applied and one pending, and a receipt.
	require.NoError(t, r.Sim.Redeliver(r.Context(), thread(askCredit).Root))
	r.Ask(rig.Support1, askLastCredit).Wait(rig.Agent, "Over budget")
	r.Click(rig.Finance1, budgetedCard, "Approve")
	budgeted.Wait(rig.Card, "Applied")

	// A grant that is live, and one on offer.
	r.Click(rig.Lead1, offeredCard, "Approve and grant")
	offered.Wait(rig.Card, "Applied")
	for words, granted := range map[string]*rig.Thread{askLower: thread(askRaise), askLowerOther: offered} {
		granted.Ask(rig.Support1, words)
		granted.Wait(rig.Card, "Used 1 of 3")
	}

	r.Ask(rig.Lead1, "resume add_note")
	thread(askNote).Wait(rig.Card, "Applied")

	thread(askRemember).Reply(rig.Support1, askRecall)
	thread(askRemember).Wait(rig.Agent, "It was marmalade")

	r.Bot.WaitMetric(`countersign_outcomes_total{action="set_priority",outcome="applied"}`, 3)
	checkFixtureEffects(t, r)
}

func checkFixtureEffects(t *testing.T, r *rig.Rig) {
	proposed, applied := slices.Concat(r.Audit("proposed"), r.Audit("allowed")), r.Audit("applied")
	assert.Len(t, proposed, 9)
	assert.Len(t, applied, 8)
	versions := map[string]string{}
	for _, record := range slices.Concat(proposed, applied) {
		if _, seen := versions[record.Action]; !seen {
			versions[record.Action] = record.PolicyVersion
		}
		assert.Equal(t, versions[record.Action], record.PolicyVersion, record.Action)
	}
	assert.Len(t, r.Audit("policy"), len(versions), "no action has a second version")

	var state string
	require.NoError(t, openHelpdeskFile(t, r).QueryRowContext(r.Context(), `SELECT concat_ws(' | ',
		(SELECT sum(refunded_cents) FROM orders), (SELECT sum(amount_cents) FROM refunds),
		(SELECT group_concat(priority, ' ' ORDER BY id) FROM tickets WHERE id < 'TKT-3'),
		(SELECT note FROM tickets WHERE id = 'TKT-3'), (SELECT count(*) FROM countersign_applied))`).Scan(&state))
	assert.Equal(t, "150000 | 6001 | medium low | Called <back> & “settled”. | 8", state)
	runWell(t, r, verifyFixture, "Not covered")
}
