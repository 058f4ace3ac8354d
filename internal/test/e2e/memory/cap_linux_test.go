//go:build integration

package memory

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const memoryCap = 512 << 20

func TestMain(m *testing.M) {
	if shape := os.Getenv("MCP_SHAPE"); shape != "" {
		serveOnStdio(shape)
		return
	}
	os.Exit(rig.MainWithoutRace(m))
}

// capped starts the program, and has the kernel refuse it any memory past the cap. The
// program is not told, so its collector gives it no help.
func capped(t *testing.T, opts rig.Options, actions string) *rig.Rig {
	opts.Binary, opts.Edits = true, append(opts.Edits, "\nactions:\n", actions)
	r := rig.New(t, opts)
	setCap(t, r, memoryCap)
	t.Cleanup(func() {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.Bot.Process.Pid))
		found := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
		if assert.NotNil(t, found, "the program died (%v)", err) {
			peak, _ := strconv.Atoi(string(found[1]))
			t.Logf("its resident set peaked at %d MiB; %s", peak>>10, regexp.MustCompile(`VmData:.*`).Find(status))
			assert.Less(t, peak<<10, memoryCap*7/8)
		}
	})
	return r
}

func setCap(t *testing.T, r *rig.Rig, size uint64) {
	require.NoError(t, unix.Prlimit(r.Bot.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: size, Max: 2 * memoryCap}, nil))
}

// askAtOnce starts count threads, and expects the same kind of message in each.
func askAtOnce(t *testing.T, r *rig.Rig, count int, text, kind string, want ...string) {
	t.Helper()
	begin(t, r, count, text, kind, want...)()
}

// begin is askAtOnce, but leaves the waiting for later.
func begin(t *testing.T, r *rig.Rig, count int, text, kind string, want ...string) (wait func()) {
	t.Helper()
	roots := make([]slacksim.Message, count)
	var posts sync.WaitGroup
	for i := range roots {
		posts.Go(func() {
			var err error
			roots[i], err = r.Sim.Say(r.Context(), slacksim.Post{User: rig.Support1, Channel: rig.Channel, Text: r.Mention(text)})
			assert.NoError(t, err)
		})
	}
	posts.Wait()
	require.False(t, t.Failed())
	return func() { waitForAll(t, r, roots, kind, want) }
}

// waitForAll waits for whichever thread is next, since they end in any order.
func waitForAll(t *testing.T, r *rig.Rig, roots []slacksim.Message, kind string, want []string) {
	for left := roots; len(left) > 0; {
		ctx, before := r.Context(), len(left)
		for revision := uint64(0); len(left) == before; {
			var err error
			revision, err = r.Sim.Watch(ctx, revision)
			require.NoError(t, err, "%d threads never had %q; one has %v", len(left), want, r.Sim.Thread(rig.Channel, left[0].TS))
			var still []slacksim.Message
			for _, root := range left {
				if len(r.ThreadOf(root).All(kind, want...)) == 0 {
					still = append(still, root)
				}
			}
			left = still
		}
	}
}
