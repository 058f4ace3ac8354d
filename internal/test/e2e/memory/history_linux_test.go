//go:build integration

package memory

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestLongHistoriesTakeTurnsAtASlowModel(t *testing.T) {
	// Each thread reads 1.2 MB, which counts three times. So nine fit in one agent's 32 MiB,
	// and a tenth has the agent's own turn.
	const threads, reads, fit = 16, 10, 10
	arrived, answer := make(chan struct{}, threads), make(chan struct{})
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch {
		case len(p.Messages) > 2:
			arrived <- struct{}{}
			select {
			case <-answer:
			case <-a.Context.Done():
			}
			a.Say("Done.")
		case strings.Contains(p.Last(), "read it all"):
			for range reads {
				a.Call("read", `{}`)
			}
		default:
			a.Say("Hello.")
		}
	})
	r := capped(t, rig.Options{Model: model, Edits: []string{"name: Helpdesk agent", "context_tokens: 1000000"}}, fmt.Sprintf(`
actions:
  read:
    rules: [{allow: true}]
    run: {http: {url: %q, method: GET}}
`, answering(t, `"`+strings.Repeat("x", 120_000)+`"`)))
	var long []*rig.Thread
	for range threads {
		long = append(long, r.Ask(rig.Support1, "read it all"))
	}
	for ctx := r.Context(); len(arrived) < fit || strings.Count(r.Bot.Log(), `"event":"applied"`) < threads*reads; {
		require.NoError(t, ctx.Err())
		r.Ask(rig.Support2, "hi").Wait(rig.Agent, "Hello.")
	}
	r.Ask(rig.Support2, "hi").Wait(rig.Agent, "Hello.") // a short thread does not wait
	assert.Equal(t, fit, len(arrived))

	close(answer)
	for _, thread := range long {
		thread.Wait(rig.Agent, "Done.")
	}
}
