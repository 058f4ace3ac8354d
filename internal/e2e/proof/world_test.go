package proof

import (
	"database/sql"
	_ "embed"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/rig"
	"github.com/countersign-dev/countersign/internal/slacksim"
	"github.com/countersign-dev/countersign/store"
)

//go:embed testdata/countersign.yaml
var configuration string

const (
	// glance spaces the looks at the store's jobs, which have no event to wait for.
	glance = 2 * time.Millisecond
	// backOff is the longest that a job waits after one fault.
	backOff = 2 * time.Second
)

// A world is the bot, Slack, two targets and a record of what people did.
type world struct {
	*rig.Rig
	t     testing.TB
	wire  *wire
	bank  *bank
	model *rig.Model

	mu        sync.Mutex
	asks      []*ask
	decisions map[decision]*tries
}

type setup struct {
	trap          *trap
	binary, model bool
	edits         []string
}

func newWorld(t testing.TB, s setup) *world {
	if s.trap == nil {
		s.trap = &trap{}
	}
	w := &world{t: t, wire: newWire(s.trap), bank: &bank{keys: map[string]bool{}}, decisions: map[decision]*tries{}}
	t.Cleanup(w.wire.server.Close)
	model := http.NotFoundHandler()
	if s.model {
		w.model = rig.NewModel(t, clerk)
		model = proxyTo(w.model.URL)
		s.edits = append(s.edits, "kind: commands", "kind: openai\n  model: scripted\n  base_url: ${MODEL_URL}\n  api_key: "+rig.ModelKey)
	}
	w.Rig = rig.New(t, rig.Options{
		Binary: s.binary, Stopped: true, AroundCommit: w.wire.aroundCommit, AroundSQL: w.wire.aroundSQL,
		// The test makes Slack's retries itself, once the bot is back.
		Workspace: func(c *slacksim.Config) {
			c.Retries, c.AckTimeout, c.NoEcho = []time.Duration{}, time.Minute, !s.binary
		},
	})
	require.NoError(t, os.WriteFile(w.ConfigPath, []byte(configuration), 0o600))
	if rig.OnPostgres {
		w.Edit("path: data/countersign.db", "postgres: ${STORE_URL}", "sqlite: helpdesk.db", "postgres: ${HELPDESK_URL}")
	} else {
		w.Exec("PRAGMA journal_mode = WAL")
	}
	w.Edit(s.edits...)
	w.Exec(books)
	w.wire.connect(w.Sim, w.bank.handler(), model)
	w.start()
	w.Sim.SetEventsURL(w.wire.server.URL + "/slack/events")
	return w
}

func (w *world) start() {
	l := w.wire.begin(w.Env)
	bot := w.StartReplica(w.ConfigPath)
	w.Bot = bot
	w.wire.door.Store(&door{l, proxyTo(bot.URL)})
	w.t.Cleanup(l.die)
	go func() { <-l.died; l.underWay.Wait(); bot.Kill() }()
}

// restart ends this life if it has not ended, and begins the next.
func (w *world) restart() {
	if w.Bot.Process != nil {
		w.Bot.Kill() // first, so that it is the signal that stops it
	}
	l := w.wire.current.Load()
	l.die()
	w.Bot.Kill()
	l.underWay.Wait()
	if url := w.Env["STORE_URL"]; url != "" {
		// Leases run on the database's clock, which cannot be moved.
		db, err := sql.Open("pgx", url)
		require.NoError(w.t, err)
		_, err = db.ExecContext(w.Context(), "UPDATE countersign_jobs SET lease = now() WHERE lease IS NOT NULL")
		require.NoError(w.t, err)
		require.NoError(w.t, db.Close())
	}
	w.start()
}

// settle returns once a bot in process is alive, and has no job that is due or backing off.
func (w *world) settle() {
	for ctx := w.Context(); ; time.Sleep(glance) {
		require.NoError(w.t, ctx.Err(), "the bot never came to rest")
		if w.wire.current.Load().dead() {
			w.restart()
		}
		if commits := w.wire.commits.Load(); w.idle() {
			w.Clock.Advance(backOff)
			// A job that has just run and been put off again has made a commit.
			if w.idle() && commits == w.wire.commits.Load() && !w.wire.current.Load().dead() {
				return
			}
		}
	}
}

func (w *world) idle() (idle bool) {
	l := w.wire.current.Load()
	if !l.enter() {
		return false
	}
	defer l.underWay.Done()
	s := w.Bot.App.Store()
	err := s.View(w.t.Context(), func(tx *store.Tx) error {
		idle = !slices.ContainsFunc(s.Queues(), func(queue string) bool { return tx.Overdue(queue) > 0 })
		return nil
	})
	return err == nil && idle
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
