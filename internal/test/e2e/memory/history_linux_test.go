//go:build integration

package memory

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A crowd counts the calls that are in a model at once, and holds them until enough have come
// and every thread has read all that it will.
type crowd struct {
	mu           sync.Mutex
	now, largest int
	enough       chan struct{}
	reads        sync.WaitGroup
}

func (c *crowd) join(enough int) {
	c.mu.Lock()
	if c.now++; c.now > c.largest {
		if c.largest = c.now; c.now == enough {
			close(c.enough)
		}
	}
	c.mu.Unlock()
	<-c.enough
	c.reads.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now--
}

func TestLongHistoriesTakeTurnsAtASlowModel(t *testing.T) {
	// Each thread reads 1.2 MB, which counts three times. So nine fit in one agent's 32 MiB,
	// and a tenth has the agent's own turn.
	const threads, reads, fit = 16, 10, 10
	waiting := &crowd{enough: make(chan struct{})}
	waiting.reads.Add(threads * reads)
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		defer waiting.reads.Done()
		_, _ = io.WriteString(w, `"`+strings.Repeat("x", 120_000)+`"`)
	})
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if len(p.Messages) > 2 {
			waiting.join(fit)
			a.Say("Done.")
			return
		}
		for range reads {
			a.Call("read", `{}`)
		}
	})
	r := capped(t, rig.Options{Model: model, Edits: []string{"name: Helpdesk agent", "context_tokens: 1000000"}}, fmt.Sprintf(`
actions:
  read:
    rules: [{allow: true}]
    run: {http: {url: %q, method: GET}}
`, url))
	askAtOnce(t, r, threads, "read it all", rig.Agent, "Done.")
	waiting.mu.Lock()
	defer waiting.mu.Unlock()
	assert.Equal(t, fit, waiting.largest)
}
