package proof

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// judgeThread expects each thing to be said once, and by whom it seems to be.
func (w *world) judgeThread(root string, dossiers []*dossier) {
	t, posts := w.t, map[string]bool{}
	for _, m := range w.Sim.Thread(rig.Channel, root) {
		if m.User != w.Sim.Config().BotUserID {
			continue
		}
		assert.False(t, posts[m.Metadata.Field("id")], "G1: posted twice: %v", m)
		posts[m.Metadata.Field("id")] = true
		assert.Contains(t, []string{rig.Card, rig.Notice, rig.Agent}, m.Metadata.EventType, "G6: %v", m)
		agents := m.Metadata.EventType == rig.Agent
		assert.Equal(t, agents, strings.Contains(m.PlainText(), "in its own words"), "G6: %v", m)
		assert.False(t, agents && (slices.Contains(m.BlockTypes(), "header") || len(m.Buttons()) > 0), "G6: %v", m)
	}
	settled := map[string]int{}
	for _, d := range dossiers {
		if d.isPlan() || d.plan != nil {
			continue
		}
		for _, r := range d.story {
			settled[r.Event]++
		}
		if len(d.story) == 0 && len(d.refusals) > 0 && d.follows == nil {
			settled["refused"]++
		}
	}
	for _, outcome := range outcomes {
		assert.Len(t, slices.DeleteFunc(w.shown(dossiers[0].ask, rig.Agent, wording[outcome].agent), reportsPlan), settled[outcome],
			"G1, G8: the agent's reports of %q in the thread of %s", outcome, dossiers[0].Ref)
	}
	w.judgePlanReports(dossiers)
}

func (w *world) judgeSessions(e evidence) {
	t := w.t
	threads, newest, live := map[string]string{}, map[string]string{}, map[string]bool{}
	for _, r := range e.log {
		switch r.Event {
		case "session_opened":
			assert.False(t, live[r.Thread], "G1: two live sessions at %s", r.Address)
			assert.Equal(t, newest[r.Address], r.Predecessor, "G8: the predecessor of a session at %s", r.Address)
			threads[r.Thread], newest[r.Address], live[r.Thread] = r.Address, r.Session, true
		case "session_ended":
			live[r.Thread] = false
		case "proposed", "allowed":
			d := e.byRequest[r.Request]
			assert.Contains(t, threads[r.Thread], d.root, "G1: the thread of %s", d.Ref)
			if d.follows == nil { // which no turn proposed
				assert.Equal(t, newest[threads[r.Thread]], r.Session, "G1: the session of %s", d.Ref)
			}
		}
	}
}

// judgeDecisions matches the log's decisions and refusals with what people really did.
func (w *world) judgeDecisions(e evidence) {
	t, logged, refusals, turnedAway := w.t, map[decision]int{}, map[string]int{}, map[string]int{}
	for _, r := range e.log {
		if r.Account != "" {
			assert.Equal(t, directory[r.Account], r.Person, "G3: the person of %s", r.Account)
		}
		if strings.HasPrefix(r.Event, "decision") {
			d := decision{r.Account, r.Request, r.Choice}
			switch {
			case r.Plan != "" && !strings.HasPrefix(r.Choice, "was_"):
				d.request = r.Plan
			case r.CarriedFrom != "":
				d.request, d.choice = r.CarriedFrom, "suggest"
			default:
				logged[d]++
			}
			assert.Contains(t, w.decisions, d, "G3: a decision that nobody made")
		}
		if r.Event == "message_refused" {
			turnedAway[r.Account]++
		}
		if r.Account != "" && strings.HasSuffix(r.Event, "_refused") {
			refusals[r.Account]++
		}
	}
	for d, tries := range w.decisions {
		assert.GreaterOrEqual(t, logged[d], tries.acknowledged, "G7, G11: %v was acknowledged and lost", d)
		assert.LessOrEqual(t, logged[d], tries.made, "G1: %v counted more often than it was made", d)
	}
	for _, a := range w.asks {
		if a.unheard && a.plan == nil {
			turnedAway[a.user]--
			assert.GreaterOrEqual(t, turnedAway[a.user], 0, "G11: the refusal of %s is not in the log", a.Ref)
		}
	}
	for account, n := range refusals {
		assert.GreaterOrEqual(t, len(w.Sim.Ephemerals(account)), min(n, strangers.PerAccount), "G2, G4: %s was not told of each refusal within the rate", account)
	}
}

// judgeLedger holds the books' own account of each write against the log's.
func (w *world) judgeLedger(e evidence) {
	want, got := map[string]string{}, map[string]string{}
	for id, d := range e.byRequest {
		if d.action == pay && d.state() == "applied" {
			want[id] = fmt.Sprint(d.last().PolicyVersion, d.last().Approvers)
		}
	}
	if len(want) == 0 {
		return // there may be no ledger yet, and judgeEffect has found no payment
	}
	w.eachRow("SELECT request, policy_version, approvers FROM countersign_applied", func(scan func(...any) error) {
		var id, version, list string
		var approvers []string
		require.NoError(w.t, scan(&id, &version, &list))
		require.NoError(w.t, json.Unmarshal([]byte(list), &approvers))
		got[id] = fmt.Sprint(version, approvers)
	})
	assert.Equal(w.t, want, got, "G10, G11: the ledger")
}

// judgePrompts expects a model to read each of a thread's messages once, and no other.
func (w *world) judgePrompts(e evidence) {
	if w.model == nil {
		return
	}
	for _, p := range w.model.Prompts() {
		var got, want []string
		for _, m := range askPattern.FindAllStringSubmatch(p.Text(), -1) {
			got = append(got, m[2])
		}
		require.NotEmpty(w.t, got, "G8: a prompt without history")
		newest := e.byRef[got[len(got)-1]]
		for _, d := range e.threads[newest.root] {
			if !d.unheard && d.Ref <= newest.Ref {
				want = append(want, d.Ref)
			}
		}
		assert.Equal(w.t, want, got, "G1, G2, G8: the messages that the model read")
	}
}
