package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// BenchmarkUnrelatedWork times an approval of support1's while an API hangs, a database is
// locked or another agent's model hangs, each under a flood from the same person.
func BenchmarkUnrelatedWork(b *testing.B) {
	const noisy, modelled = "C0NOISY", "C0MODEL"
	api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	b.Cleanup(api.Close)
	model := rig.NewModel(b, func(_ rig.Prompt, a *rig.Answer) { <-a.Context.Done() })
	locked, _ := rig.LockedDatabase(b)
	edits := []string{
		"  name: Helpdesk agent", "",
		"agent:\n  kind: commands", fmt.Sprintf(`agents:
  desk: {kind: commands}
  hung: {kind: openai, model: scripted, base_url: %q, api_key: %s, channels: %s}
#`, model.URL, rig.ModelKey, modelled),
		"\ndatabases:\n", fmt.Sprintf("\ndatabases:\n  locked: {sqlite: %q}\n", locked),
		"\nactions:\n", fmt.Sprintf(`
actions:
  look_up: {rules: [{allow: true}], run: {http: {method: GET, url: %q}}}
  mark: {rules: [{allow: true}], run: {sql: {db: locked, exec: INSERT INTO marks VALUES (1)}}}
`, api.URL),
	}

	var figures table
	for _, flood := range []struct {
		name, channel, text string
		threads             int
	}{
		{"200 hung reads of an API", noisy, "look_up", 200},
		{"70 writes to a locked database", noisy, "mark", 70},
		{"300 threads on another agent's hung model", modelled, "hello", 300},
	} {
		r := rig.New(b, rig.Options{Binary: true, Edits: edits, Workspace: func(c *slacksim.Config) {
			c.Latency, c.RateLimits = 150*time.Millisecond, true
			c.Channels = append(c.Channels, slacksim.Channel{ID: noisy, Name: "noisy"}, slacksim.Channel{ID: modelled, Name: "model"})
		}})
		r.Flood(rig.Support1, flood.channel, flood.text, flood.threads)

		start := time.Now()
		thread := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
		card := thread.Wait(rig.Card)
		figures.under("Behind "+flood.name+": mention to card", time.Since(start), time.Second)
		start = time.Now()
		r.Click(rig.Lead1, card, "Approve")
		thread.Wait(rig.Card, "Applied")
		figures.under("Behind them: click to settled card", time.Since(start), time.Second)
		r.Bot.Kill()
	}
	fmt.Print(figures.String())
}
