package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func awaitLogged(t *testing.T, r *rig.Rig, text string, count int) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Count(r.Bot.Log(), text) == count }, time.Minute, 20*time.Millisecond)
}

// A hang counts the calls that it holds until the test ends.
type hang chan struct{}

func (h hang) await(t *testing.T, r *rig.Rig, calls int) {
	t.Helper()
	for i := range calls {
		select {
		case <-h:
		case <-r.Context().Done():
			t.Fatalf("%d calls arrived, and not %d", i, calls)
		}
	}
}

// In these tests nothing that hangs ever ends, so whatever gets done did not wait for it.

func TestAHungAPIHoldsUpNeitherADatabaseNorItsOwnWrites(t *testing.T) {
	t.Parallel()
	hung := make(hang, 300)
	api := newStandIn(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.URL.Path == "/sound" {
			respond(w, http.StatusOK, `{}`)
			return
		}
		hung <- struct{}{}
		<-r.Context().Done()
	})
	r := rig.New(t, rig.Options{Edits: []string{"\nactions:\n", strings.ReplaceAll(`
actions:
  look_up: {rules: [{allow: true}], run: {http: {method: GET, url: "API/hung", timeout: 10m}}}
  look_elsewhere: {rules: [{allow: true}], run: {http: {method: GET, url: "API/sound"}}}
  send: {rules: [{allow: true}], run: {http: {method: POST, url: "API/send"}}}
`, "API", api.URL)}})
	r.Flood(rig.Support1, rig.Channel, "look_up", 200)
	hung.await(t, r, 48)

	thread := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
	r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Agent, "was applied")
	r.Ask(rig.Support1, "send").Wait(rig.Agent, "was applied")
	r.Ask(rig.Support2, "look_elsewhere").Wait(rig.Agent, "was applied")
	assert.Empty(t, hung, "one person has no more of the API's share")
}

func TestHungFactsDoNotSilenceTheAgent(t *testing.T) {
	t.Parallel()
	hung := make(hang, 300)
	api := newStandIn(t, func(_ http.ResponseWriter, r *http.Request) {
		hung <- struct{}{}
		<-r.Context().Done()
	})
	r := rig.New(t, rig.Options{Edits: []string{"\nactions:\n", `
actions:
  purge:
    facts: {gate: {http: {url: "` + api.URL + `/gate", timeout: 2m}}}
    rules: [{allow: true}]
    run: {sql: {db: helpdesk, exec: UPDATE tickets SET note = NULL}}
`}})
	r.Flood(rig.Support1, rig.Channel, "purge", 300) // more than the agent's share
	hung.await(t, r, 300)
	r.Ask(rig.Support1, "get_ticket ticket_id=TKT-1").Wait(rig.Agent, "Box arrived crushed")
}

func TestALockedDatabaseHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	path, unlock := rig.LockedDatabase(t)
	r := rig.New(t, rig.Options{Edits: []string{"\ndatabases:\n", fmt.Sprintf("\ndatabases:\n  locked: {sqlite: %q}\n", path), "\nactions:\n", `
actions:
  mark: {rules: [{allow: true}], run: {sql: {db: locked, exec: INSERT INTO marks VALUES (1)}}}
`}})
	r.Flood(rig.Support1, rig.Channel, "mark", 70)
	awaitLogged(t, r, `"event":"allowed"`, 70)

	thread := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
	r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Agent, "was applied")
	assert.Less(t, strings.Count(r.Bot.Log(), "job will be retried"), 6, "it did not wait for others to give up")

	unlock()
	awaitLogged(t, r, `"event":"applied"`, 71)
}

func TestAHungModelSilencesNeitherAnotherAgentNorAnotherPerson(t *testing.T) {
	t.Parallel()
	hung := make(hang, 300)
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if strings.Contains(p.Last(), "hang") {
			hung <- struct{}{}
			<-a.Context.Done()
			return
		}
		a.Say("From the model.")
	})
	r := withAgents(t, `
  desk: {`+modelKeys(model)+`, timeout: 10m}
  ops: {kind: commands, channels: `+opsChannel+`}`, rig.Options{})
	r.Flood(rig.Support1, rig.Channel, "hang", 300)
	hung.await(t, r, 192)

	askIn(r, opsChannel, "get_ticket ticket_id=TKT-1").Wait(rig.Agent, "Box arrived crushed")
	r.Ask(rig.Support2, "hello").Wait(rig.Agent, "From the model.")
	assert.Empty(t, hung, "one person has no more of the agent's share")
}
