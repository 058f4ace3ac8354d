package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	backUp    = "store backup --out night.backup"
	restoreIt = "store restore --from night.backup --replace"
)

func resumeAfterRestore(r *rig.Rig, what string) {
	r.Ask(rig.Lead1, "resume "+what)
	r.Told(rig.Lead1, "Done.")
}

func TestRestoreAfterLaterRefunds(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	paid := r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	denied := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
	paidCard, deniedCard := paid.Wait(rig.Card), denied.Wait(rig.Card)
	denied.Ask(rig.Support1, "invite <@"+rig.Support2+">")
	denied.Wait(rig.Notice, "invited support2")
	runWell(t, r, "keys rotate")
	runWell(t, r, backUp)

	r.Click(rig.Finance1, paidCard, "Approve")
	paid.Wait(rig.Agent, "was applied")
	denied.Ask(rig.Lead1, "deny "+rig.RequestID(deniedCard)+" no")
	denied.Wait(rig.Card, "Denied")
	later := r.Ask(rig.Support1, "refund ticket_id=TKT-1 amount_cents=100")
	later.Wait(rig.Agent, "was applied")
	saveIn(t, r, "lost.json", runWell(t, r, "audit checkpoint"))
	saveIn(t, r, "audit.pub", runWell(t, r, "audit key"))

	runBadly(t, r, restoreIt, "stop every server")
	r.Bot.Stop()
	runBadly(t, r, "store restore --from night.backup", "add --replace")
	runWell(t, r, restoreIt, "1 applied since, 1 closed as not applied, 0 unknown", "countersign_applied: 1", "is kept as")
	runWell(t, r, "store check", "sound")
	runBadly(t, r, "audit verify --key audit.pub --checkpoint lost.json", "restored from a backup")
	runWell(t, r, "audit export --event recovered --person finance1", `"amount_cents":24000`)

	r.Start()
	paid.Wait(rig.Card, "Applied")
	denied.Wait(rig.Card, "may have been denied since")
	_, err := r.Sim.WaitChannel(r.Context(), r.Sim.DM(rig.Lead2), rig.Is(rig.Notice, "restored from a backup", "resume all"))
	require.NoError(t, err)
	r.Ask(rig.Support1, "refund ticket_id=TKT-3 amount_cents=1").Wait(rig.Agent, "paused")
	resumeAfterRestore(r, "all")

	r.Restart() // this one catches up
	require.NoError(t, r.Sim.Redeliver(r.Context(), later.Root))
	r.Bot.WaitLog("from before the restore")
	denied.Ask(rig.Lead2, "approve "+rig.RequestID(deniedCard))
	denied.Ask(rig.Support2, "get_ticket ticket_id=TKT-1")
	r.Told(rig.Support2, "has not seen your message")
	r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=1").Wait(rig.Agent, "refused")
	later.Drain(rig.Support1)

	assert.Equal(t, "2", r.Value("SELECT count(*) FROM refunds"))
	assert.NotEqual(t, "high", r.Priority("TKT-1"))
	assert.Equal(t, "already_settled", r.Audit("decision_refused")[0].Refusal)
	for event, want := range map[string]int{"restored": 1, "recovered": 2, "keys_revoked": 1, "paused": 1, "allowed": 0} {
		assert.Len(t, r.Audit(event), want, event)
	}
}

// This refund has no once_per and no rule against a second, so only the restore stops one.
func TestRestoreRunsNoTurnAgainAndKeepsBudgets(t *testing.T) {
	t.Parallel()
	thinking, proceed := make(chan struct{}, 10), make(chan struct{})
	var asked atomic.Int32
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if last := p.Last(); !strings.Contains(last, "please refund") {
			a.Say("Heard: " + map[bool]string{true: "over budget", false: "fine"}[strings.Contains(last, "Over budget")])
			return
		}
		asked.Add(1)
		thinking <- struct{}{}
		select {
		case <-proceed:
		case <-t.Context().Done():
		}
		a.Call("refund", `{"ticket_id":"TKT-1","amount_cents":100}`)
	})
	r := rig.New(t, rig.Options{Model: model, Edits: []string{
		"once_per: args.ticket_id", "budgets: {daily: {window: 24h, sum: args.amount_cents}}",
		"facts.order.ticket_refunds > 0", "budgets.daily > 150", "That ticket has been refunded already.", "Over budget.",
	}})
	thread := r.Ask(rig.Support1, "please refund")
	<-thinking
	runWell(t, r, backUp)
	close(proceed)
	thread.Wait(rig.Agent, "fine")
	r.Bot.Stop()
	runWell(t, r, restoreIt)

	r.Start()
	resumeAfterRestore(r, "all")
	thread.Ask(rig.Support1, "please refund once more")
	thread.Wait(rig.Agent, "over budget")
	assert.Equal(t, int32(2), asked.Load())
	assert.Equal(t, "1", r.Value("SELECT count(*) FROM refunds"))
}

func TestRestoreEndsGrants(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Edits: []string{"expires: 72h}", "grant: {resource: args.ticket_id, for: 30m, times: 3}}"}})
	thread := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
	thread.Ask(rig.Lead1, "grant "+rig.RequestID(thread.Wait(rig.Card)))
	thread.Wait(rig.Agent, "was applied")
	runWell(t, r, backUp)
	r.Bot.Stop()
	runWell(t, r, restoreIt, "Grants ended: 1")

	r.Start()
	resumeAfterRestore(r, "all")
	thread.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=low")
	_, err := r.Sim.Wait(r.Context(), rig.Channel, thread.Root.TS, func(m slacksim.Message) bool { return rig.Is(rig.Card, "low")(m) && len(m.Buttons()) > 0 })
	require.NoError(t, err)
	assert.Equal(t, "high", r.Priority("TKT-1"))
}

func TestRestoreHandsARemoteCallToAnAdmin(t *testing.T) {
	t.Parallel()
	api := newStandIn(t, newStripe().ServeHTTP)
	r := stripeExample(t, api.URL, rig.Options{})
	thread := r.Ask(rig.Support1, gatedRefund)
	card := thread.Wait(rig.Card)
	runWell(t, r, backUp)
	r.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Agent, "was applied")
	r.Bot.Stop()
	runWell(t, r, restoreIt, "1 unknown", rig.RequestID(card), "the name: refund.")

	r.Start()
	card = thread.Wait(rig.Card, "Outcome unknown", "restored from a backup")
	resumeAfterRestore(r, "all")
	r.Ask(rig.Support1, allowedRefund).Wait(rig.Agent, "paused")
	r.Ask(rig.Lead1, "resume refund")
	r.Told(rig.Lead1, "Nothing is paused")
	r.Ask(rig.Support1, allowedRefund).Wait(rig.Agent, "only once")
	r.Click(rig.Lead1, card, "It was applied")
	thread.Wait(rig.Card, "recorded by lead1")
	assert.Len(t, api.calls(), 1)
}

func TestRestoreWithoutTheLedgerGuessesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000").Wait(rig.Card)
	runWell(t, r, backUp)
	r.Bot.Stop()
	r.Exec("DROP TABLE IF EXISTS countersign_applied")
	r.Exec("CREATE TABLE countersign_applied (other TEXT)")
	runWell(t, r, restoreIt, "cannot read countersign_applied", "0 closed as not applied, 1 unknown")
}

func TestRestoreFindsALedgerThatHasMoved(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	paid := r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	card := paid.Wait(rig.Card)
	r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high").Wait(rig.Card)
	runWell(t, r, backUp)
	r.Click(rig.Finance1, card, "Approve")
	paid.Wait(rig.Agent, "was applied")
	r.Bot.Stop()

	if rig.OnPostgres {
		r.Env["HELPDESK_URL"] = strings.Replace(r.Env["HELPDESK_URL"], "127.0.0.1", "localhost", 1)
	} else {
		require.NoError(t, os.Symlink(".", filepath.Join(r.Dir, "elsewhere")))
		r.Edit("sqlite: helpdesk.db", "sqlite: elsewhere/helpdesk.db")
	}
	// That a row is missing from another database proves nothing.
	runWell(t, r, restoreIt, "1 applied since, 0 closed as not applied, 1 unknown")
}

func TestRestoreTakesNoDeletedRequestForALaterWrite(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true, Edits: append(keeping("{requests: 2d}"), "expires: 72h", "expires: 365d")})
	r.Clock.Advance(-300 * day) // on PostgreSQL the command dates the backup, by the real time
	r.Start()
	r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high").Wait(rig.Card)
	old := r.Ask(rig.Support1, "refund ticket_id=TKT-1 amount_cents=100")
	old.Wait(rig.Agent, "was applied")
	endSession(old)
	r.Clock.Advance(2 * day)
	ageUntil(t, r, `"requests":1`, 1)
	runWell(t, r, backUp)
	r.Bot.Stop()
	runWell(t, r, restoreIt, "1 closed as not applied", "countersign_applied: 0")
}

func TestBackupFilesAreWholeAndPrivate(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	runWell(t, r, backUp)
	runWell(t, r, backUp) // over the last
	runBadly(t, r, "store backup --out countersign.yaml", "another kind of file")
	runBadly(t, r, "store backup --out nowhere/night.backup", "cannot write")
	runWell(t, r, "store check --from night.backup", "is sound")
	path := filepath.Join(r.Dir, "night.backup")
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	r.Bot.Stop()
	before := runWell(t, r, "store check")
	require.NoError(t, os.Truncate(path, info.Size()-80))
	runBadly(t, r, "store check --from night.backup", "cut off")
	runBadly(t, r, restoreIt, "cut off")
	assert.Equal(t, before, runWell(t, r, "store check"))
}

func TestRestoreReportsAPlanAsItsSteps(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	thread := r.Ask(rig.Support1, `countersign_plan {"items": [
		{"steps": [{"action": "refund", "arguments": {"ticket_id": "TKT-2", "amount_cents": 24000}},
			{"action": "refund", "arguments": {"ticket_id": "TKT-1", "amount_cents": 100}}]},
		{"steps": [{"action": "set_priority", "arguments": {"ticket_id": "TKT-1", "priority": "high"}}]}]}`)
	card := thread.Wait(rig.Card)
	runWell(t, r, backUp)
	r.Click(rig.Finance1, card, "Approve")
	require.Eventually(t, func() bool { return r.Value("SELECT count(*) FROM refunds") == "2" }, time.Minute, 10*time.Millisecond)

	r.Bot.Stop()
	runWell(t, r, restoreIt, "2 applied since, 1 closed as not applied, 0 unknown")
	r.Start()
	thread.Wait(rig.Card, "may have been denied since")
	assert.Len(t, r.Audit("partial"), 1)
	assert.Equal(t, "2", r.Value("SELECT count(*) FROM refunds"))
}
