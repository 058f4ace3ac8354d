package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// diskRig's Slack never tries again, so that only the bot can make up for a refusal.
func diskRig(t *testing.T, edits ...string) *rig.Rig {
	if rig.OnPostgres {
		t.Skip("the store is not on this disk")
	}
	return rig.New(t, rig.Options{Binary: true, Edits: edits, Workspace: func(c *slacksim.Config) {
		c.Retries, c.AckTimeout = []time.Duration{}, time.Minute
	}})
}

// outliveFullDisk writes until the bot refuses, and expects every message to be answered
// once after mend, with no restart and no further delivery.
func outliveFullDisk(t *testing.T, r *rig.Rig, fill, mend func()) {
	pending := r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	card := pending.Wait(rig.Card)
	fill()

	var threads []*rig.Thread
	for refused := false; !refused; {
		require.Less(t, len(threads), 200, "the disk never filled")
		text := fmt.Sprintf("set_priority ticket_id=TKT-%d priority=low note=%s", 1000+len(threads), strings.Repeat("x", 7000))
		m, err := r.Sim.Say(r.Context(), slacksim.Post{User: rig.Support1, Channel: rig.Channel, Text: r.Mention(text)})
		if refused = err != nil; refused {
			require.ErrorIs(t, err, slacksim.ErrNotAcknowledged)
		}
		threads = append(threads, r.ThreadOf(m))
	}
	status, why := r.Bot.Get("/readyz")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Contains(t, why, "its disk may be full")
	assert.Positive(t, r.Bot.Metric("countersign_unstored_deliveries_total"))
	status, _ = r.Bot.Get("/healthz")
	assert.Equal(t, http.StatusOK, status)

	mend()
	for _, thread := range threads {
		thread.Wait(rig.Agent, "no such ticket")
	}
	assert.EqualValues(t, 1, r.Bot.Metric("countersign_ready"))
	r.Click(rig.Finance1, card, "Approve")
	pending.Wait(rig.Card, "Applied")
	assert.Len(t, r.Audit("session_opened"), len(threads)+1)
	for _, thread := range threads {
		assert.Len(t, thread.All(rig.Agent), 1)
	}
}

// limitFiles has the kernel refuse the bot's writes past size, as a quota would.
func limitFiles(t *testing.T, r *rig.Rig, size uint64) (lift func()) {
	var before unix.Rlimit
	require.NoError(t, unix.Prlimit(r.Bot.Process.Pid, unix.RLIMIT_FSIZE, nil, &before))
	require.NoError(t, unix.Prlimit(r.Bot.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: before.Max}, nil))
	return func() { require.NoError(t, unix.Prlimit(r.Bot.Process.Pid, unix.RLIMIT_FSIZE, &before, nil)) }
}

func TestStoreThatCannotGrow(t *testing.T) {
	t.Parallel()
	r := diskRig(t)
	var lift func()
	outliveFullDisk(t, r, func() {
		info, err := os.Stat(filepath.Join(r.Dir, "data", "countersign.db"))
		require.NoError(t, err)
		lift = limitFiles(t, r, uint64(info.Size()))
	}, func() { lift() })
}

func TestClickThatCannotBeStoredIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	r := diskRig(t)
	thread := r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	card := thread.Wait(rig.Card)
	limitFiles(t, r, 0)
	require.ErrorIs(t, r.Sim.Click(r.Context(), rig.Finance1, card, "Approve"), slacksim.ErrNotAcknowledged)

	r.Restart()
	r.Click(rig.Finance2, card, "Deny")
	thread.Wait(rig.Card, "Denied")
	assert.Len(t, r.Audit("decision"), 1)
}
