package bench

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

var (
	inProcess    = flag.Bool("in-process", false, "run the bot in the benchmark's own process, where -cpuprofile sees it")
	auditRecords = flag.Int("records", 1_000_000, "the length of the audit log that commands are timed on")
	shortRun     = flag.Int("approvals", 0, "make a short run, with this many approvals under load and no large store")
)

func TestMain(m *testing.M) {
	pgtest.Fsync = true
	debug.SetGCPercent(400) // the stand-in keeps every message, and shares the bot's cores
	os.Exit(rig.Main(m))
}

// A plan bounds a run. Its counts are of whole approvals.
type plan struct {
	warmUp, single, loaded int
	hung, longThread       int // messages
	atOnce                 int
	pending                int // requests in the large store, if there is one
	// rest lets a bot notice that it is idle and give memory back. Its CPU is then read over idle.
	rest, idle time.Duration
	// pause lets the work that follows one timed step end before the next begins.
	pause time.Duration
	limit time.Duration
}

func BenchmarkApprovals(b *testing.B) {
	p := plan{
		warmUp: 20, single: 500, loaded: 5000, hung: 2000, longThread: 10_000, atOnce: 64,
		pending: 100_500, rest: 11 * time.Second, idle: 10 * time.Second, pause: 10 * time.Millisecond, limit: 15 * time.Minute,
	}
	if n := *shortRun; n > 0 {
		p.single, p.loaded, p.hung, p.longThread, p.pending = max(n/10, 1), n, max(n/2, 1), n/2, 0
	}
	for b.Loop() {
		fmt.Print(measure(b, p))
	}
}

func TestASmallRunDoesItsWork(t *testing.T) {
	f := measure(t, plan{warmUp: 1, single: 3, loaded: 12, hung: 4, longThread: 5, atOnce: 4, pending: 6, limit: time.Minute})
	assert.Len(t, f.single.toSettled, 3)
	assert.Len(t, f.acks, 24)
	if !rig.OnPostgres { // only bbolt gets a large store
		assert.GreaterOrEqual(t, f.large.messages, 4*messagesPerThread)
	}
	assert.Contains(t, f.String(), "Checked: 16 ")
}

func measure(t testing.TB, p plan) figures {
	ctx, cancel := context.WithTimeout(t.Context(), p.limit)
	defer cancel()
	f := figures{plan: p, total: p.warmUp + p.single + p.loaded}
	d := newDriver(t, f.total)

	_, err := d.oneAtATime(ctx, p.warmUp, p.pause)
	require.NoError(t, err)
	f.workingMiB = memoryMiB(d.Bot.Process, "VmRSS")
	time.Sleep(p.rest)
	f.idleMiB, f.ownMiB = memoryMiB(d.Bot.Process, "VmRSS"), memoryMiB(d.Bot.Process, "RssAnon")
	f.roundTrip, f.commit = floor(ctx, t, p)

	single, err := d.oneAtATime(ctx, p.single, p.pause)
	require.NoError(t, err)
	for _, a := range single {
		f.single.add(a)
	}

	start, used := time.Now(), cpuTime(d.Bot.Process)
	loaded, err := d.together(ctx, p.loaded, p.atOnce)
	require.NoError(t, err)
	f.perSecond = float64(p.loaded) / time.Since(start).Seconds()
	f.cpuEach = (cpuTime(d.Bot.Process) - used) / time.Duration(p.loaded)
	for _, a := range loaded {
		f.acks = append(f.acks, a.mentionAck, a.clickAck)
	}

	d.verify(t, f.total)
	f.whileHung = measureHung(ctx, t, p)
	if p.pending > 0 && !rig.OnPostgres {
		f.large = measureLarge(ctx, t, p)
	}
	return f
}
