package proof

import (
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/store"
)

// backOff is the longest that a job waits after one fault.
const backOff = 2 * time.Second

// start begins a life, and another for each that a fault ends before it serves.
func (w *world) start() {
	for {
		l := w.wire.begin(w.Env)
		w.t.Cleanup(l.die)
		if w.storeURL != "" && !w.setup.binary {
			w.Env["STORE_URL"] = tapPostgres(w.t, l, w.storeURL)
		}
		bot, err := w.TryStart(l.during(w.Context()), w.ConfigPath)
		if err == nil {
			w.Bot = bot
			w.wire.open(l, bot.URL)
			go func() { <-l.alive.Done(); l.underWay.Wait(); bot.Kill() }()
			return
		}
		require.True(w.t, l.dead() || errors.Is(err, errInjected), "the bot cannot start: %v", err)
		w.bury(l)
	}
}

// kill ends this life if it has not ended.
func (w *world) kill() {
	if w.Bot.Process != nil {
		w.Bot.Kill() // first, so that it is the signal that stops it
	}
	l := w.wire.current.Load()
	l.die()
	w.Bot.Kill()
	w.bury(l)
}

func (w *world) restart() {
	w.kill()
	w.start()
}

// bury ends l's leases with it. They run on the database's clock, which cannot be moved.
func (w *world) bury(l *life) {
	l.die()
	l.underWay.Wait()
	if w.storeURL == "" {
		return
	}
	db, err := sql.Open("pgx", w.storeURL)
	require.NoError(w.t, err)
	_, err = db.ExecContext(w.Context(), `DO $$ BEGIN
		UPDATE countersign_jobs SET lease = now() WHERE lease IS NOT NULL;
	EXCEPTION WHEN undefined_table THEN -- it died before it had made the store
	END $$`)
	require.NoError(w.t, errors.Join(err, db.Close()))
}

// settle returns once a bot in process is alive, takes deliveries, and has no job that is
// due or backing off.
func (w *world) settle() { w.settleUntil(func() bool { return true }) }

// settleUntil also waits for done, which only the bot's work can bring about.
func (w *world) settleUntil(done func() bool) {
	for ctx := w.Context(); ; {
		require.NoError(w.t, ctx.Err(), "the bot never came to rest")
		l := w.wire.current.Load()
		if l.dead() {
			w.restart()
			continue
		}
		if w.setup.socket && w.Sim.WaitForSocket(l.during(ctx)) != nil {
			continue
		}
		if commits := w.wire.commits.Load(); w.idle() {
			w.Clock.Advance(backOff)
			// A job that has just run and been put off again has made a commit.
			if done() && w.idle() && commits == w.wire.commits.Load() && !l.dead() {
				return
			}
		}
		select { // no job ends without a commit
		case <-w.wire.stirred:
		case <-l.alive.Done():
		case <-ctx.Done():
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
	require.True(w.t, err == nil || l.dead(), "cannot read the store: %v", err)
	return err == nil && idle
}
