package session

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

var (
	sessions   = store.Table[record]("session.sessions")
	liveIndex  = store.Table[liveSession]("session.live")
	idleTimers = store.Queue[idleTimer]("session.idle")
)

// A record is one stretch of a thread's conversation.
type record struct {
	ID          string    `json:"id"`
	Thread      string    `json:"thread"`
	Owner       string    `json:"owner,omitempty"`
	Predecessor string    `json:"predecessor,omitempty"`
	Started     time.Time `json:"started"`
	Ended       time.Time `json:"ended,omitzero"`
	Tokens      int       `json:"tokens,omitzero"`
}

func (r record) Key() string      { return r.ID }
func (r record) Lock() store.Lock { return approvals.ThreadLock(r.Thread) }

type liveSession struct {
	Session string `json:"session"`
	Thread  string `json:"thread"`
	Address string `json:"address"`
}

func (l liveSession) Key() string      { return l.Session }
func (l liveSession) Lock() store.Lock { return approvals.ThreadLock(l.Thread) }

// Live returns the places of up to limit live sessions, newest first.
func Live(tx *store.Tx, limit int) []Place {
	var places []Place
	for _, l := range liveIndex.Scan(tx, store.Range{Reverse: true, Limit: limit}) {
		if l.Address != "" {
			places = append(places, Place{l.Thread, l.Address})
		}
	}
	return places
}

type idleTimer struct {
	Thread  string `json:"thread"`
	Session string `json:"session"`
}

// wake notes activity in t, which has an owner, and leaves it with a live session.
func (s *Service) wake(tx *store.Tx, settings *Settings, t *thread) {
	t.endIfIdle(tx, settings)
	t.Active = tx.Now()
	if t.Live {
		return
	}
	r := record{ID: s.cfg.Store.NewID(), Thread: t.ID, Owner: t.Owner.Name, Predecessor: t.Session, Started: tx.Now()}
	sessions.Put(tx, r)
	liveIndex.Put(tx, liveSession{r.ID, t.ID, t.Address})
	t.Session, t.Live, t.Tokens = r.ID, true, 0
	idleTimers.At(tx, tx.Now().Add(settings.IdleEnd), idleTimer{t.ID, r.ID})
	audit(tx, t, auditEntry{Event: event.SessionOpened, Session: r.ID, Predecessor: r.Predecessor, Person: r.Owner, Address: t.Address})
}

// sessionForAside returns the session in which to record a message that is not for
// the agent: the live one, or else an ownerless one that ends at once.
func (s *Service) sessionForAside(tx *store.Tx, settings *Settings, t *thread) string {
	if t.endIfIdle(tx, settings); t.Live {
		return t.Session
	}
	r := record{ID: s.cfg.Store.NewID(), Thread: t.ID, Started: tx.Now(), Ended: tx.Now()}
	sessions.Put(tx, r)
	return r.ID
}

// endIfIdle does not rely on the timer, which may be late.
func (t *thread) endIfIdle(tx *store.Tx, settings *Settings) {
	if !tx.Now().Before(t.Active.Add(settings.IdleEnd)) {
		t.end(tx, "idle")
	}
}

func (t *thread) end(tx *store.Tx, why string) {
	if !t.Live {
		return
	}
	r, _ := sessions.Get(tx, t.Session)
	r.Ended, r.Tokens, t.Live = tx.Now(), t.Tokens, false
	sessions.Put(tx, r)
	liveIndex.Delete(tx, liveSession{Session: r.ID, Thread: t.ID})
	audit(tx, t, auditEntry{Event: event.SessionEnded, Session: r.ID, Reason: why, Tokens: r.Tokens})
}

// checkIdle is a session's one timer. Activity does not move it; it sets itself again.
func (s *Service) checkIdle(ctx context.Context, job *store.Job, timer idleTimer) error {
	settings := s.cfg.Settings()
	var over bool
	err := s.inThread(ctx, timer.Thread, func(tx *store.Tx, t *thread) error {
		t.endIfIdle(tx, settings)
		if over = !t.Live || t.Session != timer.Session; !over {
			idleTimers.At(tx, t.Active.Add(settings.IdleEnd), timer)
		}
		job.Finish(tx)
		return nil
	})
	if over && err == nil {
		s.cfg.Logger.Debug("session is over", "thread", timer.Thread, "session", timer.Session)
	}
	return err
}
