package e2e

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals/replay"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/store"
)

var higherLimit = []string{"daily <= 5000", "daily <= 6000"}

func (d pastDays) expect(t *testing.T, want, flags string, edits ...string) replay.Summary {
	t.Helper()
	findings, summary := replayEdited(t, d.Rig, flags, edits...)
	var got []string
	for _, f := range findings {
		got = append(got, d.inShort(f))
	}
	assert.ElementsMatch(t, strings.Fields("j:facts_not_read "+want), got)
	return summary
}

func TestReplayListsExactlyWhatAnEditWouldChange(t *testing.T) {
	t.Parallel()
	d := livePastDays(t)
	d.Exec("ALTER TABLE tickets RENAME TO gone") // so no fact can be read again
	secondDay := d.secondDay.UTC().Format(time.RFC3339)
	for _, c := range []struct {
		name, want   string
		edits        []string
		saved, added int
	}{
		{name: "nothing"},
		{name: "wording and the order of rules", edits: []string{"Too much.}", "No.}\n      - {when: args.cents == 7, deny: Not seven.}"}},
		{name: "a limit, so that other requests spend the budget and no grant is given", edits: higherLimit, saved: 3, added: 2,
			want: "b:approve>allow c:allow>approve g:approve>allow h:allow>approve m2:approve>allow"},
		{name: "a budget's window", edits: []string{"window: 24h", "window: 48h"}, added: 1,
			want: "f:allow>approve i:ends_stale m12:ends_stale"},
		{name: "one budget for all", edits: []string{", per: requester", ""}, added: 1,
			want: "d:allow>approve m1:approve>approve n1:deny>deny i:ends_stale m12:ends_stale"},
		{name: "a grant's uses", edits: []string{"times: 1", "times: 2"}, saved: 1, want: "i:approve>allow"},
		{name: "no grant", edits: []string{`, grant: {resource: "1", for: 30m, times: 1}`, ""}, added: 1, want: "h:allow>approve"},
		{name: "fewer denials", edits: []string{"cents > 10000", "cents > 30000"}, added: 2, want: "e:deny>approve n2:deny>approve"},
		{name: "more denials, which free the budget", edits: []string{"cents > 10000", "cents > 2500"}, saved: 4,
			want: "a:allow>deny b:approve>deny d:allow>deny f:allow>deny g:approve>allow i:approve>allow m12:approve>deny m12:ends_refused"},
		{name: "a schema, which frees it too", edits: []string{"minimum: 1}}", "maximum: 4000}}"}, saved: 2,
			want: "e:deny>invalid f:allow>invalid g:approve>allow i:approve>allow n2:deny>invalid i:ends_stale m12:ends_stale"},
		{name: "the time", edits: []string{"args.cents > 10000", `args.cents > 10000 || now < timestamp("` + secondDay + `")`}, saved: 1,
			want: "a:allow>deny b:approve>deny c:allow>deny d:allow>deny"},
		{name: "the quorum", edits: []string{"[finance], grant", "[finance], quorum: 2, grant"},
			want: "b:approve>approve g:approve>approve i:approve>approve m2:approve>approve"},
		{name: "a role that a rule reads, filled by a group", edits: []string{"trusted: [lead2]", "trusted: [group:S0LEADS]"}, saved: 1, want: "m2:approve>allow"},
		{name: "too few deciders, which frees a once_per value", edits: []string{"[finance1, finance2]", "[support1]"}, saved: 4,
			want: "b:approve>blocked g:approve>blocked h:allow>blocked i:approve>blocked o:approve>blocked p:blocked>allow"},
		{name: "no once_per", edits: []string{"    once_per:", "    # once_per:"}, want: "p:blocked>allow o:ends_stale"},
		{name: "a new once_per, which an undo meets", edits: []string{"    undo: ", "    once_per: args.ticket_id\n    undo: "}, saved: 1, want: "l:approve>blocked l:ends_stale"},
		{name: "a read that the thread may not see", edits: []string{"- allow: true", `- {when: 'requesters.all(r, "finance" in r.roles)', allow: true}`}, want: "q:allow>blocked"},
		{name: "origins", edits: []string{"facts.ticket == null", `origin.priority != "typed"`}, saved: 1, want: "l:approve>deny l:ends_refused"},
		{name: "an untrusted thread", edits: []string{"args.cents > 10000", "args.cents > 10000 || thread.untrusted"}, saved: 1,
			want: "m12:approve>deny n1:deny>deny m12:ends_refused"},
		{name: "what is trusted", edits: []string{"    undo: ", "    returns: {trusted: all}\n    undo: ", "facts.ticket == null", "thread.untrusted"}, want: "l:trust_changed"},
		{name: "a label, which the thread's other actions must accept", edits: []string{"actions:\n", "labels: {money: {readers: [finance]}}\nactions:\n", "    once_per:", "    label: money\n    once_per:"},
			want: "o:label_added p:label_added q:allow>invalid o:ends_stale"},
		{name: "a card that cannot be written", edits: []string{"money .facts.order.total_cents", "money .facts.order.customer"}, saved: 1, want: "o:approve>error p:blocked>error"},
		{name: "a result that is sent, and so answers no question", edits: []string{"  get_ticket:\n", "  get_ticket:\n    returns: {to: thread}\n"}, want: "q:allow>blocked"},
		{name: "alone", edits: []string{"    budgets:", "    alone: true\n    budgets:"}, saved: 1, want: "m12:approve>invalid n12:deny>invalid m12:ends_refused"},
		{name: "no such action", edits: []string{"  refund:", "  pay_back:"}, saved: 1, want: "o:approve>invalid p:blocked>invalid o:ends_stale"},
		{name: "facts", edits: []string{"SELECT subject, priority", "SELECT subject, note, priority", "    facts:\n      order:", "    facts:\n      one: {sql: {db: helpdesk, query: SELECT 1 AS n}}\n      order:"},
			want: "k:fact_changed l:fact_changed o:fact_added p:fact_added l:ends_stale o:ends_stale"},
	} {
		t.Run(c.name, func(t *testing.T) {
			summary := d.expect(t, c.want, "", c.edits...)
			assert.Equal(t, []int{c.saved, c.added, 4}, []int{summary.CardsSaved, summary.CardsAdded, summary.Open})
		})
	}

	d.Bot.Stop()
	t.Run("since", func(t *testing.T) {
		d.expect(t, "g:approve>allow h:allow>approve m2:approve>allow", "--since "+secondDay, higherLimit...)
	})
	t.Run("a group that was never read", func(t *testing.T) {
		d.expect(t, "g:group_unread h:group_unread i:group_unread m:group_unread", "--since "+secondDay, "trusted: [lead2]", "trusted: [group:S0NEW]")
	})
	t.Run("text", func(t *testing.T) {
		output := runWell(t, d.Rig, "policy replay "+writeEdited(t, d.Rig, "cents > 10000", "cents > 2500"))
		assert.Regexp(t, `(?m)^changed   \w{26}  [-0-9]+ [:0-9]+Z  credit: approve \(rule 3: 1 person from finance\) -> deny \(rule 1: Too much\.\)$`, output)
		assert.Regexp(t, `(?m)^unjudged  record \d+ .* credit: it was refused before its facts were read$`, output)
		assert.Regexp(t, `(?m)^ +\w{26}  step 2, credit: pending -> refused \(Too much\.\)$`, output)
		assert.Contains(t, output, "Proposals judged: 16. Verdicts that would change: 7.\nCards saved: 4. Cards added: 0.\nOpen requests that would end: 1 of 4.\n")
	})
	t.Run("a reader that has gone leaves no temporary store", func(t *testing.T) {
		temporary := t.TempDir()
		reader, writer, err := os.Pipe()
		require.NoError(t, errors.Join(err, reader.Close()))
		cmd := d.Command("policy", "replay", "countersign.yaml")
		cmd.Stdout, cmd.Env = writer, append(cmd.Env, "TMPDIR="+temporary)
		require.NoError(t, errors.Join(cmd.Run(), writer.Close()))
		left, err := os.ReadDir(temporary)
		require.NoError(t, err)
		assert.Empty(t, left)
	})
	t.Run("roles are those of the time", func(t *testing.T) {
		d.Edit("trusted: [lead2]", "trusted: [support1]", "[finance1, finance2]", "[support1]")
		d.expect(t, "i:ends_stale", "") // which a reload judges with the roles of today
		d.Edit("trusted: [support1]", "trusted: [lead2]", "finance: [support1]", "finance: [finance1, finance2]")
	})
	t.Run("an earlier edit is told apart", func(t *testing.T) {
		d.Edit(higherLimit...)
		const earlier = "b:earlier:approve>allow g:earlier:approve>allow m2:earlier:approve>allow"
		assert.Zero(t, d.expect(t, earlier, "").Changed)
		d.expect(t, earlier+" i:approve>approve", "", "[finance], grant", "[finance], quorum: 2, grant")
	})
}

func TestReplayJudgesWhatTheFirstReleaseRecorded(t *testing.T) {
	t.Parallel()
	archive, err := zip.OpenReader(filepath.Join(fixtures, "release1.zip"))
	require.NoError(t, err)
	defer func() { require.NoError(t, archive.Close()) }()
	r := unpackFixture(t, archive)

	findings, summary := replayEdited(t, r, "")
	assert.Empty(t, findings)
	assert.Positive(t, summary.Judged)
	assert.Positive(t, summary.Open)

	findings, _ = replayEdited(t, r, "", "daily <= 5000", "daily <= 6500")
	require.Len(t, findings, 1)
	assert.Equal(t, []string{"credit", "approve", "allow"}, []string{findings[0].Action, findings[0].Was.Verdict, findings[0].WouldBe.Verdict})

	findings, _ = replayEdited(t, r, "", "facts.order == null", `thread.untrusted && origin.order == "untrusted"`)
	require.NotEmpty(t, findings)
	assert.Equal(t, []string{"refund", "deny"}, []string{findings[0].Action, findings[0].WouldBe.Verdict})

	findings, _ = replayEdited(t, r, "", "facts.order == null", "facts.order == null || requesters.exists(r, r.service)")
	require.NotEmpty(t, findings)
	for _, f := range findings {
		assert.Equal(t, []string{"refund", string(replay.OldRecord)}, []string{f.Action, string(f.Gap)})
	}
}

func TestReplayKeepsToLimitsThatItDoesNotCountAndToTheTimeOfAPlan(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Edits: rig.WithAPI("idle_end: 24h", "max_pending: 1")})
	thread := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
	thread.Wait(rig.Card)
	thread.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	thread.Wait(rig.Agent, "which is its limit")
	require.Empty(t, r.Call(r.AgentToken("ci", "support1", "set_priority").Secret, "POST /v1/plans", `{"not_before":"`+r.Clock.Now().Add(48*time.Hour).Format(time.RFC3339)+
		`","items":[{"steps":[{"action":"set_priority","arguments":{"ticket_id":"TKT-2","priority":"high"}}]}]}`).Code())
	found := func(edits ...string) (all []string) {
		findings, _ := replayEdited(t, r, "", edits...)
		for _, f := range findings {
			all = append(all, f.Action+" "+string(f.Gap)+f.WouldBe.Verdict)
		}
		return all
	}
	assert.Empty(t, found())
	assert.Equal(t, []string{"refund allow"}, found("<= 20000", "<= 30000"))
	assert.Equal(t, []string{"refund limit_changed"}, found("max_pending: 1", "max_pending: 2"))
	assert.Equal(t, []string{"countersign_plan blocked"}, found("expires: 72h", "expires: 24h"))

	r.Tamper("log", func(tx *store.Tx) { store.Log(tx, json.RawMessage(`{"event":"proposed","rule":"one"}`)) })
	assert.Equal(t, []string{" unreadable"}, found())
}

func TestReplayKnowsTheLabelsOfAThread(t *testing.T) {
	t.Parallel()
	const accepts = "    accepts: [tickets]\n"
	r := rig.New(t, rig.Options{Edits: []string{
		"\nactions:", "\nlabels: {tickets: {readers: [support, leads]}}\nactions:",
		"  get_ticket:\n", "  get_ticket:\n    label: tickets\n", "  set_priority:\n", "  set_priority:\n" + accepts,
	}})
	thread := r.Say(slacksim.Post{User: rig.Support1, Channel: r.Sim.DM(rig.Support1), Text: "get_ticket ticket_id=TKT-2"})
	thread.Wait(rig.Agent, "Wrong part delivered")
	thread.Ask(rig.Support1, "set_priority ticket_id=TKT-2 priority=high")
	threads := map[string]string{rig.RequestID(thread.Wait(rig.Card)): "labelled"}
	threads[rig.RequestID(r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high").Wait(rig.Card))] = "plain"
	found := func(edits ...string) (all []string) {
		findings, _ := replayEdited(t, r, "", edits...)
		for _, f := range findings {
			assert.NotRegexp(t, "TKT-|Wrong part", f.String())
			all = append(all, threads[f.Request]+" "+f.WouldBe.Verdict+f.WouldBe.State)
		}
		return all
	}
	assert.Empty(t, found())
	assert.ElementsMatch(t, []string{"labelled invalid", "labelled stale", "plain stale"}, found(accepts, ""))
	assert.Equal(t, []string{"labelled deny", "labelled refused"}, found("facts.ticket == null", `size(thread.labels) > 0`))
	assert.Equal(t, []string{"labelled blocked"}, found("readers: [support, leads]", "readers: [support1s]", "roles:\n", "roles:\n  support1s: [support1]\n"))
}

func TestReplayNamesWhatIsWrongWithItsInput(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true})
	runBadly(t, r, "policy replay missing.yaml", "missing.yaml")
	runBadly(t, r, "policy replay "+writeEdited(t, r, "facts.ticket == null", "facts.tikcet == null"), "next.yaml:", "tikcet")
	runBadly(t, r, "policy replay countersign.yaml --since yesterday", "yesterday")
	if !rig.OnPostgres {
		const hook = "\nactions:\n  hook: {rules: [{allow: true}], run: {http: {url: '${UNSET_URL}'}}}\n"
		runBadly(t, r, "policy replay "+writeEdited(t, r, "\nactions:\n", hook), "needs the address of actions.hook.run.http")
		runBadly(t, r, "policy replay "+writeEdited(t, r, "sqlite: helpdesk.db", "postgres: ${UNSET_URL}"), "needs the URL of helpdesk")
		runBadly(t, r, "policy replay countersign.yaml", "there is no store")
	}
}
