package proof

import (
	_ "embed"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

//go:embed testdata/countersign.yaml
var configuration string

// A world is the bot, Slack, two targets and a record of what people did.
type world struct {
	*rig.Rig
	t     testing.TB
	wire  *wire
	bank  *bank
	model *rig.Model
	setup setup
	// storeURL leads to a store in PostgreSQL without passing the wire.
	storeURL string

	mu        sync.Mutex
	asks      []*ask
	decisions map[decision]*tries
}

type setup struct {
	trap                            *trap
	binary, model, socket, postgres bool
	// unborn leaves the first start to the test.
	unborn bool
	edits  []string
}

func newWorld(t testing.TB, s setup) *world {
	if s.trap == nil {
		s.trap = &trap{}
	}
	w := &world{t: t, setup: s, wire: newWire(s.trap), bank: &bank{keys: map[string]bool{}}, decisions: map[decision]*tries{}}
	t.Cleanup(w.wire.server.Close)
	model := http.NotFoundHandler()
	if s.model {
		w.model = rig.NewModel(t, clerk)
		model = proxyTo(w.model.URL)
		s.edits = append(s.edits, "kind: commands", "kind: openai\n  model: scripted\n  base_url: ${MODEL_URL}\n  api_key: "+rig.ModelKey)
	}
	var server *pgtest.Server
	if s.postgres || rig.OnPostgres {
		server = pgtest.Shared(t)
	}
	w.Rig = rig.New(t, rig.Options{
		Binary: s.binary, Postgres: server, Stopped: true, AroundCommit: w.wire.aroundCommit, AroundSQL: w.wire.aroundSQL,
		// The test makes Slack's retries itself, once the bot is back.
		Workspace: func(c *slacksim.Config) {
			c.Retries, c.AckTimeout, c.NoEcho = []time.Duration{}, time.Minute, !s.binary
		},
	})
	require.NoError(t, os.WriteFile(w.ConfigPath, []byte(configuration), 0o600))
	if s.socket {
		w.Edit("signing_secret: ${SLACK_SIGNING_SECRET}", "app_token: ${SLACK_APP_TOKEN}")
		w.wire.connectSocket(w.Env["SLACK_API_URL"])
	} else {
		w.Sim.SetEventsURL(w.wire.server.URL + "/slack/events")
	}
	serial := "INTEGER"
	if w.storeURL = w.Env["STORE_URL"]; server != nil {
		w.Edit("path: data/countersign.db", "postgres: ${STORE_URL}", "sqlite: helpdesk.db", "postgres: ${HELPDESK_URL}")
		serial = "BIGSERIAL"
	} else {
		w.Exec("PRAGMA journal_mode = WAL")
	}
	w.Edit(s.edits...)
	w.Exec(books(serial))
	w.bank.books = w.DB
	w.wire.connect(w.Sim, w.bank.handler(), model)
	if !s.unborn {
		w.start()
	}
	return w
}

// jump lets time pass.
func (w *world) jump(d time.Duration) {
	w.wire.trap.nextAct()
	w.Clock.Advance(d)
	w.settle()
}

// reconfigure replaces the file in one step, and has the bot read it.
func (w *world) reconfigure(old, replacement string) {
	text, err := os.ReadFile(w.ConfigPath)
	require.NoError(w.t, err)
	require.Contains(w.t, string(text), old)
	next := w.ConfigPath + ".next"
	require.NoError(w.t, os.WriteFile(next, []byte(strings.Replace(string(text), old, replacement, 1)), 0o600))
	require.NoError(w.t, os.Chtimes(next, time.Now(), time.Now())) // the kernel's own stamp is coarse
	require.NoError(w.t, os.Rename(next, w.ConfigPath))
	w.Bot.App.Reload(w.Context())
	w.settle()
}
