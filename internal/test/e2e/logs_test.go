package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// Every party fails once, and those that can repeat the credential that they were sent.
func TestLogHasIDsAndNoSecrets(t *testing.T) {
	t.Parallel()
	for _, socket := range []bool{false, true} {
		t.Run(fmt.Sprint("socket=", socket), func(t *testing.T) {
			t.Parallel()
			_, api := troubled(t, 1, func(_ *stripe, w http.ResponseWriter, r *http.Request) {
				http.Error(w, "cannot use "+r.Header.Get("Authorization"), http.StatusInternalServerError)
			})
			var calls atomic.Int32
			model := rig.NewModel(t, func(_ rig.Prompt, a *rig.Answer) {
				switch calls.Add(1) {
				case 1:
					http.Error(a.Raw(), "no quota for "+rig.ModelKey, http.StatusInternalServerError)
				case 2:
					a.Call("refund", `{"charge":"ch_1","amount_cents":4500}`)
				default:
					http.Error(a.Raw(), "bad key "+rig.ModelKey, http.StatusUnauthorized)
				}
			})
			r := stripeExample(t, api.URL, rig.Options{Model: model})
			if socket {
				r.Bot.Kill()
				r.Sim.Fail("apps.connections.open", slacksim.Fault{Hangup: true})
				r.Edit("signing_secret: ${SLACK_SIGNING_SECRET}", "app_token: ${SLACK_APP_TOKEN}")
				r.Start()
				r.Sim.SetEventsURL()
				require.NoError(t, r.Sim.WaitForSocket(r.Context()))
			} else {
				assert.Equal(t, http.StatusUnauthorized, deliver(t, r, "wrong", time.Now(), "{}"))
			}
			r.Sim.Fail("chat.postMessage", slacksim.Fault{Hangup: true})
			r.Sim.Fail("chat.update", slacksim.Fault{Error: "invalid_auth"})

			thread := r.Ask(rig.Support1, "what a customer confided")
			card := thread.Wait(rig.Card)
			thread.Wait(rig.Notice, "HTTP 401")
			r.Click(rig.Stranger, card, "Approve")
			r.Click(rig.Finance1, card, "Approve")
			thread.Wait(rig.Card, "Applied")
			r.Edit("version: 1", "version: 1\nlisten: [", "${SLACK_BOT_TOKEN}", r.Env["SLACK_BOT_TOKEN"]+" }: x")
			r.Bot.WaitLog("was not reloaded")
			_, metrics := r.Bot.Get("/metrics")
			r.Bot.Stop()

			log := r.Bot.Log()
			assert.Contains(t, log, "no quota for [redacted]")
			assert.Contains(t, log, "invalid_auth")
			secrets := []string{rig.ModelKey, stripeKey, r.Env["SLACK_BOT_TOKEN"], r.Env["SLACK_APP_TOKEN"], r.Env["SLACK_SIGNING_SECRET"], "ticket=", "confided"}
			if store, err := url.Parse(r.Env["STORE_URL"]); err == nil && store.User != nil {
				password, _ := store.User.Password()
				secrets = append(secrets, password)
			}
			for _, secret := range secrets {
				assert.NotContains(t, log+metrics, secret)
			}
			var events []string
			for line := range strings.Lines(log) {
				var entry struct{ Event, Session, Request string }
				require.NoError(t, json.Unmarshal([]byte(line), &entry), line)
				if entry.Session != "" && entry.Request == rig.RequestID(card) {
					events = append(events, entry.Event)
				}
			}
			assert.Subset(t, events, []string{"proposed", "decision_refused", "decision", "applied"})
		})
	}
}

func TestLogFormat(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true})
	output, code := r.Run("serve", "--log-format", "xml")
	assert.Equal(t, 1, code)
	assert.Contains(t, output, "choose json or text")

	r.Sim.Fail("bots.info", slacksim.Fault{})
	r.Env["LISTEN"] = strings.Split(r.Env["SLACK_API_URL"], "/")[2] // in use, which ends the run
	output, _ = r.Run("serve", "--log-format", "text")
	assert.Contains(t, output, `level=WARN msg="cannot learn the app's ID`)
}

func TestDataAndKeysAreTheirOwnersAlone(t *testing.T) {
	t.Parallel()
	if rig.OnPostgres {
		t.Skip("there are no files")
	}
	r := rig.New(t, rig.Options{Binary: true})
	r.Ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=100").Wait(rig.Notice, "Applied")
	output, code := r.Run("keys", "rotate")
	require.Zero(t, code, output)
	require.NoError(t, filepath.Walk(r.Dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != r.Dir {
			assert.Zero(t, info.Mode().Perm()&0o077, path)
		}
		return err
	}))
}
