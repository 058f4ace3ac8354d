package bench

import (
	"context"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/store"
)

// largeFigures come from a bot that starts on a full store.
type largeFigures struct {
	requests, messages int
	ready              time.Duration
	// Each of these is taken in turns with a bot on an empty store.
	full, empty latencies
	heapMiB     float64
	idleCPU     float64 // of one core
}

const (
	messagesPerThread = 10
	// realThreads exist in Slack too, where a bot that starts looks for the newest cards.
	realThreads = 500
)

func measureLarge(ctx context.Context, t testing.TB, p plan) (f largeFigures) {
	full, empty := newDriver(t, realThreads+p.warmUp+p.single), newDriver(t, p.warmUp+p.single)
	f.messages = full.fill(ctx, t, p.pending)

	start := time.Now()
	full.Start()
	status, _ := full.Bot.Get("/readyz")
	require.Equal(t, http.StatusOK, status)
	f.ready = time.Since(start)
	full.Bot.WaitLog(`"msg":"caught up"`)
	full.Bot.WaitLog(`"msg":"audit checkpoint"`)

	for i := range p.warmUp + p.single {
		for d, into := range map[*driver]*latencies{full: &f.full, empty: &f.empty} {
			a, err := d.approve(ctx, p.pause)
			require.NoError(t, err)
			if i >= p.warmUp {
				into.add(a)
			}
		}
	}
	time.Sleep(p.rest)
	f.idleCPU = cpuShare(full.Bot.Process, p.idle)
	f.heapMiB = full.Bot.Metric("go_memstats_heap_sys_bytes") / (1 << 20)
	f.requests = int(full.Bot.Metric("countersign_pending_requests"))
	return f
}

// fill leaves the bot stopped, with that many requests pending. It returns how many
// messages are stored.
func (d *driver) fill(ctx context.Context, t testing.TB, pending int) (messages int) {
	card, _, err := d.ask(ctx)
	require.NoError(t, err)
	thread := d.ThreadOf(card)
	for range messagesPerThread/2 - 1 { // each has an answer
		thread.Drain(rig.Support1)
	}
	d.Bot.Stop()

	inSlack := min(realThreads, pending/2)
	s, err := store.Open(ctx, store.Options{Path: filepath.Join(d.Dir, "data", "countersign.db")})
	require.NoError(t, err)
	require.NoError(t, takeSpecimen(ctx, t, s, card.ThreadTS).clone(ctx, s, pending-inSlack))
	require.NoError(t, s.Close())

	d.Edit("\nslack:\n", "\nslack:\n  catch_up: 0\n")
	d.Start()
	for range inSlack - 1 {
		_, _, err := d.ask(ctx)
		require.NoError(t, err)
	}
	require.EqualValues(t, pending, d.Bot.Metric("countersign_pending_requests"))
	d.Inspect(func(tx *store.Tx) { messages = store.Table[rawRecord]("session.entries").Count(tx) })
	d.Edit("  catch_up: 0\n", "")
	return messages
}
