package e2e

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const fixtures = "testdata/upgrade"

var newFixture = flag.String("fixture", "", "keep the stores that this version makes, as "+fixtures+"/`NAME`*.zip")

// fixtureTime is when every fixture begins, by the store's clock.
var fixtureTime = time.Date(2025, 3, 3, 9, 0, 0, 0, time.UTC)

// What people say in the fixtures. They hold these words, so none can change.
const (
	askRefund      = "refund the hotel"
	askRaise       = "raise the first ticket"
	askLower       = "lower the first ticket"
	askRaiseOther  = "raise the second ticket"
	askLowerOther  = "lower the second ticket"
	askCredit      = "credit the bakery"
	askMoreCredit  = "credit the garage"
	askLastCredit  = "credit the hotel"
	askNote        = "leave a note"
	askSlowly      = "think this over"
	askUnposted    = "refund the bakery"
	askRemember    = "remember the word marmalade"
	askRecall      = "what was the word"
	askPlan        = "settle both complaints"
	askLater       = "add the note later"
	askRename      = "rename the second ticket"
	askRenameTyped = "name the second ticket after that word"
	askOrder       = "look the order up"
	fixtureReplied = "Noted"
)

var fixtureCalls = map[string][2]string{
	askRefund:     {"refund", `{"order":"ORD-3","amount_cents":150000}`},
	askUnposted:   {"refund", `{"order":"ORD-1","amount_cents":100}`},
	askRaise:      {"set_priority", `{"ticket":"TKT-1","priority":"high"}`},
	askLower:      {"set_priority", `{"ticket":"TKT-1","priority":"medium"}`},
	askRaiseOther: {"set_priority", `{"ticket":"TKT-2","priority":"high"}`},
	askLowerOther: {"set_priority", `{"ticket":"TKT-2","priority":"low"}`},
	askCredit:     {"credit", `{"amount_cents":3000}`},
	askMoreCredit: {"credit", `{"amount_cents":3001}`},
	askLastCredit: {"credit", `{"amount_cents":1000}`},
	askNote:       {"add_note", `{"note":"Called <back> & “settled”."}`},

	askRename:      {"rename", `{"subject":"Renamed"}`},
	askRenameTyped: {"rename", `{"subject":"marmalade"}`},
	askOrder:       {"get_order", `{}`},
	askLater:       {"countersign_plan", `{"not_before":"2025-03-03T09:20:00Z","items":[{"steps":[{"action":"add_note","arguments":{"note":"Later"}}]}]}`},
	askPlan: {"countersign_plan", `{"items":[
		{"steps":[{"action":"set_priority","arguments":{"ticket":"TKT-1","priority":"high"}}]},
		{"steps":[{"action":"refund","arguments":{"order":"ORD-3","amount_cents":700}},{"action":"credit","arguments":{"amount_cents":50}}]}]}`},
}

func fixtureAgent(p rig.Prompt, a *rig.Answer) {
	for words, call := range fixtureCalls {
		if strings.Contains(p.Last(), words) {
			a.Call(call[0], call[1])
			return
		}
	}
	if strings.Contains(p.Last(), askRecall) && strings.Contains(p.Text(), askRemember) {
		a.Say("It was marmalade.")
	} else {
		a.Say(fixtureReplied + ": " + p.Last())
	}
}

// fixtureRig has no configuration yet. Its store's clock starts at the given time.
func fixtureRig(t *testing.T, at time.Time, agent func(rig.Prompt, *rig.Answer)) *rig.Rig {
	model := rig.NewModel(t, agent)
	r := rig.New(t, rig.Options{Stopped: true})
	r.Root, r.Env["MODEL_URL"] = r.Dir, model.URL
	r.Clock.Advance(time.Until(at))
	return r
}

// A scenario leaves work open in a store, and has a later version finish it.
type scenario struct {
	make   func(*testing.T) fstest.MapFS
	finish func(*testing.T, fs.FS)
}

// scenarios go by what follows the release's name in the name of a fixture.
var scenarios = map[string]scenario{
	".zip":       {makeFixture, finishFixture},
	"-plans.zip": {makePlansFixture, finishPlansFixture},
}

// This keeps the way to make a fixture in working order. See docs/internals/testing.md.
func TestMakeUpgradeFixture(t *testing.T) {
	t.Parallel()
	for ending, s := range scenarios {
		t.Run("NAME"+ending, func(t *testing.T) {
			t.Parallel()
			files := s.make(t)
			s.finish(t, files)
			if *newFixture == "" || t.Failed() {
				return
			}
			file, err := os.OpenFile(filepath.Join(fixtures, *newFixture+ending), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			require.NoError(t, err, "a fixture is never made again")
			archive := zip.NewWriter(file)
			require.NoError(t, archive.AddFS(files))
			require.NoError(t, archive.Close())
			require.NoError(t, file.Close())
		})
	}
}

func makeFixture(t *testing.T) fstest.MapFS {
	interrupted := make(chan struct{}, 100)
	r := fixtureRig(t, fixtureTime, func(p rig.Prompt, a *rig.Answer) {
		if !strings.Contains(p.Last(), askSlowly) {
			fixtureAgent(p, a)
			return
		}
		interrupted <- struct{}{}
		<-a.Context.Done()
	})
	saveIn(t, r, "countersign.yaml", contentOf(t, filepath.Join(fixtures, "countersign.yaml")))
	r.Start()
	leaveWorkOpen(r)

	r.Ask(rig.Support1, askSlowly)
	r.Sim.Fail("chat.postMessage", slacksim.Fault{Times: slacksim.Always, Hold: t.Context().Done(), Match: func(c slacksim.Call) bool {
		if c.EventType() == rig.Card {
			interrupted <- struct{}{}
		}
		return c.EventType() == rig.Card
	}})
	r.Ask(rig.Support1, askUnposted)
	for range 2 {
		select {
		case <-interrupted:
		case <-r.Context().Done():
			t.Fatal("there is no turn and no card to interrupt")
		}
	}
	return killAndKeep(t, r)
}

// killAndKeep returns all that a fixture holds.
func killAndKeep(t *testing.T, r *rig.Rig) fstest.MapFS {
	r.Bot.Kill()
	messages, err := json.Marshal(r.Sim.Export())
	require.NoError(t, err)
	files := fstest.MapFS{
		"slack.json":      {Data: messages},
		"audit.pub":       {Data: []byte(runWell(t, r, "audit key"))},
		"checkpoint.json": {Data: []byte(runWell(t, r, "audit checkpoint"))},
	}
	_, err = openHelpdeskFile(t, r).ExecContext(r.Context(), "PRAGMA wal_checkpoint(TRUNCATE)")
	require.NoError(t, err)
	for _, name := range []string{"countersign.yaml", "helpdesk.db", "data/countersign.db"} {
		data, err := os.ReadFile(filepath.Join(r.Dir, name))
		require.NoError(t, err)
		files[name] = &fstest.MapFile{Data: data}
	}
	return files
}

func leaveWorkOpen(r *rig.Rig) {
	ask := func(words string) *rig.Thread {
		thread := r.Ask(rig.Support1, words)
		thread.Wait(rig.Agent, fixtureReplied)
		return thread
	}
	voted := ask(askRefund)
	r.Click(rig.Finance1, voted.Wait(rig.Card), "Approve")
	voted.Wait(rig.Card, "Approved so far by: finance1")

	granted := ask(askRaise)
	r.Click(rig.Lead1, granted.Wait(rig.Card), "Approve and grant")
	granted.Wait(rig.Card, "Applied")
	granted.Wait(rig.Agent, "applied")
	ask(askRaiseOther).Wait(rig.Card)

	ask(askCredit)
	ask(askMoreCredit).Wait(rig.Card)

	held := ask(askNote)
	r.Ask(rig.Lead1, "pause add_note")
	r.Told(rig.Lead1, "Paused now: add_note")
	r.Click(rig.Lead1, held.Wait(rig.Card), "Approve")
	held.Wait(rig.Card, "paused")

	for _, ended := range []*rig.Thread{ask(askRemember), voted} {
		ended.Ask(rig.Support1, "end")
		ended.Wait(rig.Notice, "ended")
	}
}
