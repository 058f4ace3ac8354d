package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// Cut off, this call could only end as unknown.
func TestSIGTERMLetsACallFinish(t *testing.T) {
	t.Parallel()
	draining := make(chan struct{})
	vendor, api := troubled(t, 1, func(vendor *stripe, w http.ResponseWriter, r *http.Request) {
		select {
		case <-draining:
			vendor.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
	r := stripeExample(t, api.URL, rig.Options{Binary: true, Edits: notIdempotent})
	thread := approvedRefund(r)
	api.next(t, r)

	require.NoError(t, r.Bot.Process.Signal(syscall.SIGTERM))
	r.Bot.WaitLog("finishing the jobs")
	close(draining)
	r.Bot.WaitLog(`"msg":"stopped"`)
	require.NoError(t, r.Bot.Wait())
	assert.Contains(t, r.Bot.Log(), `"event":"applied"`)

	r.Start()
	thread.Wait(rig.Card, "Applied", "re_1")
	assert.Equal(t, 1, vendor.count())
	assert.Len(t, api.calls(), 1)
}

func TestDamagedStoreGetsAClearMessage(t *testing.T) {
	t.Parallel()
	if rig.OnPostgres {
		t.Skip("there is no file")
	}
	r := rig.New(t, rig.Options{})
	thread := r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	card := thread.Wait(rig.Card)
	cutShort := func() {
		require.NoError(t, os.Truncate(filepath.Join(r.Dir, "data", "countersign.db"), int64(2*os.Getpagesize())))
	}
	cutShort()

	require.Error(t, r.Sim.Click(r.Context(), rig.Finance1, card, "Approve"))
	status, why := r.Bot.Get("/readyz")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Equal(t, "the store's file is damaged\n", why)
	assert.Zero(t, r.Bot.Metric("countersign_ready"))
	r.Bot.Stop()

	cutShort() // a commit that was under way may have lengthened it
	for _, args := range [][]string{{"serve"}, {"audit", "verify"}} {
		output, code := r.Run(args...)
		assert.Equal(t, 1, code)
		assert.Regexp(t, `^countersign: .*countersign.db: the store's file is damaged \(it is cut short.*restore the latest backup.*\n$`, output)
	}
}
