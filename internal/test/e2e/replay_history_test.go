package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals/replay"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// The first rule denies everything if the fact's whole decimal is taken for an integer.
const creditAction = `actions:
  credit:
    description: Give a goodwill credit.
    args: {cents: {type: integer, minimum: 1}}
    facts: {rate: {sql: {db: helpdesk, query: "SELECT CAST(20 AS DOUBLE PRECISION) AS percent", for_update: false}}}
    budgets: {daily: {sum: args.cents, window: 24h, per: requester}}
    rules:
      - {when: facts.rate.percent / 8 < 2.2 || args.cents > 10000, deny: Too much.}
      - {when: 'budgets.daily <= 5000 || requesters.exists(r, "trusted" in r.roles)', allow: true}
      - approve: {by: [finance], grant: {resource: "1", for: 30m, times: 1}}
    run: {sql: {db: helpdesk, exec: "UPDATE tickets SET note = 'credit' WHERE id = 'TKT-3' AND :cents > 0"}}
`

// A pastDays is a helpdesk with two days of proposals, each of which has a letter.
type pastDays struct {
	*rig.Rig
	// letters has each proposal under its ID, or under its record if it has none.
	letters   map[string]string
	secondDay time.Time
}

func livePastDays(t *testing.T) pastDays {
	r := rig.New(t, rig.Options{
		Edits: rig.WithAPI(append([]string{"actions:\n", creditAction, "leads: [lead1, lead2]", "leads: [group:S0LEADS]\n  trusted: [lead2]"}, priorityUndo...)...),
		Workspace: func(c *slacksim.Config) {
			c.Groups = []slacksim.Group{{ID: "S0LEADS", Members: []string{rig.Lead1, rig.Lead2}}}
		},
	})
	ask := func(user, text, kind, ending string) (*rig.Thread, slacksim.Message) {
		thread := r.Ask(user, text)
		return thread, thread.Wait(kind, ending)
	}
	ask(rig.Support1, "credit cents=3000", rig.Agent, "was applied")            // a
	thread, card := ask(rig.Support1, "credit cents=3000", rig.Card, "finance") // b, at 6000
	r.Click(rig.Finance1, card, "Deny")
	thread.Wait(rig.Agent, "was denied")
	ask(rig.Support1, "credit cents=2000", rig.Agent, "was applied") // c, at 5000
	ask(rig.Support2, "credit cents=4000", rig.Agent, "was applied") // d
	ask(rig.Support1, "credit cents=20000", rig.Agent, "Too much")   // e
	r.Clock.Advance(25 * time.Hour)
	days := pastDays{r, map[string]string{}, r.Clock.Now().Add(-time.Minute)}

	ask(rig.Support1, "credit cents=4500", rig.Agent, "was applied")           // f
	thread, card = ask(rig.Support1, "credit cents=1000", rig.Card, "finance") // g, at 5500
	r.Click(rig.Finance1, card, "Approve and grant")
	thread.Wait(rig.Agent, "was applied")
	thread.Ask(rig.Support1, "credit cents=1001") // h, under the grant
	thread.Wait(rig.Notice, "1001")
	thread.Ask(rig.Support1, "credit cents=1002") // i, which stays open
	thread.Wait(rig.Card, "1002")
	ask(rig.Support1, "credit cents=0", rig.Agent, "do not fit") // j

	const plan = `{"items": [{"steps": [{"action": "credit", "arguments": {"cents": %d}}]}, {"steps": [{"action": "credit", "arguments": {"cents": %d}}]}]}`
	thread, card = ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high", rig.Card, "TKT-1") // k
	r.Click(rig.Lead2, card, "Approve")
	thread.Wait(rig.Agent, "was applied")
	thread.Ask(rig.Support1, "undo "+rig.RequestID(card)) // l, which stays open
	_, err := r.Sim.Wait(r.Context(), rig.Channel, thread.Root.TS, func(m slacksim.Message) bool { return rig.Is(rig.Card)(m) && m.TS != card.TS })
	require.NoError(t, err)
	r.Call(r.AgentToken("one", "lead1", "credit").Secret, "POST /v1/plans", fmt.Sprintf(plan, 3000, 3000))     // m, which stays open
	r.Call(r.AgentToken("two", "support2", "credit").Secret, "POST /v1/plans", fmt.Sprintf(plan, 100, 20_000)) // n, refused

	thread, card = ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000", rig.Card, "ORD-2") // o, which stays open
	ask(rig.Support2, "refund ticket_id=TKT-2 amount_cents=100", rig.Agent, "only once")             // p
	thread.Ask(rig.Finance1, "ask "+rig.RequestID(card)+" get_ticket ticket_id=TKT-2")               // q
	thread.Wait(rig.Agent, "Wrong part delivered")
	days.giveLetters(t)
	return days
}

func (d pastDays) giveLetters(t *testing.T) {
	for line := range strings.Lines(runWell(t, d.Rig, "audit export --event proposed,allowed,proposal_refused")) {
		var entry struct {
			Seq    uint64
			Record rig.AuditRecord
		}
		require.NoError(t, json.Unmarshal([]byte(line), &entry))
		if entry.Record.Step == 0 {
			d.letters[nameOfProposal(entry.Record.Request, entry.Seq)] = string(rune('a' + len(d.letters)))
		}
	}
	require.Len(t, d.letters, 'q'-'a'+1)
}

func nameOfProposal(id string, record uint64) string {
	if id == "" {
		return fmt.Sprint("record ", record)
	}
	return id
}

// writeEdited writes a copy of the rig's configuration beside it.
func writeEdited(t *testing.T, r *rig.Rig, edits ...string) string {
	data, err := os.ReadFile(r.ConfigPath)
	require.NoError(t, err)
	text := string(data)
	for i := 0; i < len(edits); i += 2 {
		require.Contains(t, text, edits[i])
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	require.NoError(t, os.WriteFile(filepath.Join(r.Dir, "next.yaml"), []byte(text), 0o600))
	return "next.yaml"
}

func replayEdited(t *testing.T, r *rig.Rig, flags string, edits ...string) (findings []replay.Finding, summary replay.Summary) {
	lines := strings.Split(strings.TrimSpace(runWell(t, r, "policy replay --json "+flags+" "+writeEdited(t, r, edits...))), "\n")
	for _, line := range lines[:len(lines)-1] {
		findings = append(findings, replay.Finding{})
		require.NoError(t, json.Unmarshal([]byte(line), &findings[len(findings)-1]), line)
	}
	require.Contains(t, lines[len(lines)-1], `"kind":"summary"`)
	require.NoError(t, json.Unmarshal([]byte(lines[len(lines)-1]), &summary))
	return findings, summary
}

// inShort words a finding as "b:approve>allow", with the numbers of a plan's steps after its letter.
func (d pastDays) inShort(f replay.Finding) string {
	name := d.letters[nameOfProposal(f.Request, f.Record)]
	for _, step := range f.Steps {
		name += fmt.Sprint(step.Step)
	}
	switch f.Kind {
	case replay.Unjudged:
		return name + ":" + string(f.Gap)
	case replay.Ended:
		return name + ":ends_" + f.WouldBe.State
	case replay.Earlier:
		name += ":earlier"
	}
	return name + ":" + f.Was.Verdict + ">" + f.WouldBe.Verdict
}
