package bench

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/pgtest"
	"github.com/countersign-dev/countersign/internal/rig"
)

var inProcess = flag.Bool("in-process", false, "run the bot in the benchmark's own process, where -cpuprofile sees it")

func TestMain(m *testing.M) {
	pgtest.Fsync = true
	os.Exit(rig.Main(m))
}

// A plan bounds a run. Its counts are of whole approvals.
type plan struct {
	warmUp, single, loaded int
	hung, longThread       int // messages
	atOnce                 int
	// pause lets the work that follows one timed step end before the next begins.
	pause time.Duration
	limit time.Duration
}

func BenchmarkApprovals(b *testing.B) {
	for b.Loop() {
		fmt.Print(measure(b, plan{warmUp: 20, single: 500, loaded: 5000, hung: 2000, longThread: 10_000, atOnce: 64, pause: 10 * time.Millisecond, limit: 8 * time.Minute}))
	}
}

func TestASmallRunDoesItsWork(t *testing.T) {
	f := measure(t, plan{warmUp: 1, single: 3, loaded: 12, hung: 4, longThread: 5, atOnce: 4, limit: time.Minute})
	assert.Len(t, f.toSettled, 3)
	assert.Len(t, f.acks, 24)
	assert.Contains(t, f.String(), "Checked: 16 ")
}

func measure(t testing.TB, p plan) figures {
	ctx, cancel := context.WithTimeout(t.Context(), p.limit)
	defer cancel()
	f := figures{plan: p, total: p.warmUp + p.single + p.loaded}
	d := newDriver(t, f.total)

	_, err := d.oneAtATime(ctx, p.warmUp, p.pause)
	require.NoError(t, err)
	f.idleMiB = residentMiB(d.Bot.Process)
	f.roundTrip, f.commit = floor(ctx, t, p)

	single, err := d.oneAtATime(ctx, p.single, p.pause)
	require.NoError(t, err)
	for _, a := range single {
		f.toCard, f.toSettled = append(f.toCard, a.toCard), append(f.toSettled, a.toSettled)
	}

	start := time.Now()
	loaded, err := d.together(ctx, p.loaded, p.atOnce)
	require.NoError(t, err)
	f.perSecond = float64(p.loaded) / time.Since(start).Seconds()
	for _, a := range loaded {
		f.acks = append(f.acks, a.mentionAck, a.clickAck)
	}

	d.verify(t, f.total)
	f.whileHung = measureHung(ctx, t, p)
	return f
}

// residentMiB is zero where the system does not say.
func residentMiB(process *os.Process) float64 {
	if process == nil {
		return 0
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}
