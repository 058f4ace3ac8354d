package e2e

import (
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// lookAtFiles has the bot look at its files a few times, as it does for each request.
func lookAtFiles(r *rig.Rig) {
	for range 3 {
		r.Bot.Get("/")
	}
}

func TestABrokenFileIsReadOnceAndEveryMendIsNoticed(t *testing.T) {
	t.Parallel()
	var loads, failures atomic.Int32
	r := rig.New(t, rig.Options{Loaded: func(cfg *config.Config) {
		if loads.Add(1); cfg == nil {
			failures.Add(1)
		}
	}})
	edit := func(old, changed string) func() {
		return func() {
			replaceFile(t, r, "countersign.yaml", replaceOnce(t, contentOf(t, r.ConfigPath), old, changed))
		}
	}
	save := func(file, text string) func() { return func() { replaceFile(t, r, file, text) } }
	web := httptest.NewTLSServer(nil)
	web.Close()
	whole := contentOf(t, r.ConfigPath)

	for _, c := range []struct {
		name        string
		spoil, mend func()
	}{
		{"a typo", edit("sessions:", "sesions:"), edit("sesions:", "sessions:")},
		{"no file", func() { require.NoError(t, os.Remove(r.ConfigPath)) }, save("countersign.yaml", whole)},
		{"a missing secret", edit("${SLACK_BOT_TOKEN}", "{file: token}"), save("token", r.Env["SLACK_BOT_TOKEN"])},
		{"an empty secret", save("token", ""), save("token", r.Env["SLACK_BOT_TOKEN"])},
		{"a missing people file", func() { save("countersign.yaml", withPeopleIn(contentOf(t, r.ConfigPath), "late.csv"))() }, save("late.csv", peopleButLead2)},
		{
			"a missing certificate",
			edit("databases:\n", "databases:\n  other: {postgres: 'postgres://127.0.0.1:1/none?sslmode=verify-full&sslrootcert="+filepath.Join(r.Dir, "ca.pem")+"'}\n"),
			save("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}))),
		},
	} {
		loads.Store(0)
		failures.Store(0)
		c.spoil()
		lookAtFiles(r)
		assert.Equal(t, []int32{1, 1}, []int32{loads.Load(), failures.Load()}, c.name)
		c.mend()
		lookAtFiles(r)
		assert.Equal(t, []int32{2, 1}, []int32{loads.Load(), failures.Load()}, c.name)
	}
}

func TestAFileIsReadOnceWhileTheStoreIsAway(t *testing.T) {
	t.Parallel()
	var (
		loads atomic.Int32
		away  atomic.Bool
	)
	r := rig.New(t, rig.Options{
		Loaded: func(*config.Config) { loads.Add(1) },
		AroundCommit: func(commit func() error) error {
			if away.Load() {
				return errors.New("the store is away")
			}
			return commit()
		},
	})
	thread, _ := askLeads(r)
	away.Store(true)
	replaceFile(t, r, "countersign.yaml", replaceOnce(t, contentOf(t, r.ConfigPath), "UPDATE tickets SET priority", "UPDATE tickets SET id = id, priority"))
	lookAtFiles(r)
	r.Bot.WaitLog("will be tried again")
	away.Store(false)
	lookAtFiles(r)
	thread.Wait(rig.Card, "Stale")
	assert.EqualValues(t, 2, loads.Load())
}
