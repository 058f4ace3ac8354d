package session

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// An Outsider is an agent that lives elsewhere and takes no turns here. Each of its
// conversations has a thread, where people see and decide what it proposes. Nothing that
// they write there reaches it, so its owner is the only requester.
type Outsider struct {
	// ID is its credential's. Name labels its words.
	ID, Name string
	Owner    identity.Person
	// Actions are all that exist for it.
	Actions []string
	Channel string
	// PerHour caps the conversations that it opens.
	PerHour int
	// Valid has the door's last word on the credential, inside each transaction that uses it.
	Valid func(*store.Tx) error
}

func (o Outsider) lock() store.Lock { return outsiderLock(o.ID) }

func outsiderLock(id string) store.Lock { return store.Lock("outsider/" + id) }

// outside is the part of a thread that only an outsider's has.
type outside struct {
	Outsider     string `json:"outsider"`
	Name         string `json:"name"`
	Conversation string `json:"conversation"`
	// Waits says why it may not propose until someone with standing says continue.
	Waits string `json:"waits,omitempty"`
	// Announced is set once the thread has been told of that.
	Announced bool `json:"announced,omitzero"`
	// Objected is when a person last denied or stopped it, if that has not been lifted.
	Objected time.Time `json:"objected,omitzero"`
}

var (
	conversations   = store.Table[conversation]("session.conversations")
	outsideRequests = store.Table[outsideRequest]("session.errands")
)

// A conversation leads from an outsider's name for it to our thread.
type conversation struct {
	Outsider string `json:"outsider"`
	Name     string `json:"name"`
	Thread   string `json:"thread"`
}

func (c conversation) Key() string      { return c.Outsider + "/" + c.Name }
func (c conversation) Lock() store.Lock { return outsiderLock(c.Outsider) }

// An outsideRequest makes a request an outsider's own.
type outsideRequest struct {
	Outsider     string `json:"outsider"`
	Request      string `json:"request"`
	Thread       string `json:"thread"`
	Conversation string `json:"conversation"`
	// Heard is when the outsider was first given the outcome.
	Heard time.Time `json:"heard,omitzero"`
}

func (e outsideRequest) Key() string      { return e.Outsider + "/" + e.Request }
func (e outsideRequest) Lock() store.Lock { return approvals.ThreadLock(e.Thread) }

// ForgetErrand deletes what ties r to an outsider, as r itself is deleted. The key of its
// call stays used. tx must hold the thread's lock.
func ForgetErrand(tx *store.Tx, r approvals.Request) {
	if t, _ := threads.Get(tx, r.Thread); t.Outside != nil {
		outsideRequests.Delete(tx, outsideRequest{Outsider: t.Outside.Outsider, Request: r.ID, Thread: t.ID})
	}
}

// An Errand is a request of an outsider's.
type Errand struct {
	approvals.Request
	Conversation string
}

func (e outsideRequest) view(tx *store.Tx) Errand {
	r, _ := approvals.Get(tx, e.Request)
	return Errand{r, e.Conversation}
}

// Errand returns the request with this whole ID, if it is o's own.
func (o Outsider) Errand(tx *store.Tx, id string) (Errand, bool) {
	e, found := outsideRequests.Get(tx, outsideRequest{Outsider: o.ID, Request: id}.Key())
	if !found {
		return Errand{}, false
	}
	return e.view(tx), true
}

// Errands returns a page of o's requests.
func (o Outsider) Errands(tx *store.Tx, page approvals.Page) (list []Errand) {
	span := store.Range{Prefix: o.ID + "/", Reverse: true, Limit: page.Limit}
	if page.Before != "" {
		span.Before = span.Prefix + page.Before
	}
	for _, e := range outsideRequests.Scan(tx, span) {
		list = append(list, e.view(tx))
	}
	return list
}

// Offered lists the actions that o can propose now.
func (s *Service) Offered(o Outsider) []*approvals.Action {
	return slices.DeleteFunc(s.cfg.Approvals.Actions(), func(a *approvals.Action) bool { return !slices.Contains(o.Actions, a.Name()) })
}

// Withdraw cancels a request if it is o's and can still be stopped.
func (s *Service) Withdraw(ctx context.Context, o Outsider, id string) error {
	var locks []store.Lock
	err := s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		if _, own := o.Errand(tx, id); own {
			locks, _ = approvals.Locks(tx, id)
		}
		return nil
	})
	if err != nil || locks == nil {
		return err
	}
	return s.cfg.Store.Update(ctx, locks, func(tx *store.Tx) error {
		s.cfg.Approvals.Withdraw(tx, id)
		return o.Valid(tx)
	})
}

// ChannelOf returns where a thread with no address yet is to be opened.
func ChannelOf(tx *store.Tx, threadID string) string {
	t, _ := threads.Get(tx, threadID)
	return t.Channel
}

// Anchor gives an outsider's thread the address at which the door has opened it.
func Anchor(ctx context.Context, s *store.Store, at Place) error {
	link := alias{at.Address, at.Thread}
	return s.Update(ctx, []store.Lock{link.Lock(), approvals.ThreadLock(at.Thread)}, func(tx *store.Tx) error {
		t, _ := threads.Get(tx, at.Thread)
		if t.Outside == nil {
			return fmt.Errorf("thread %s is not an outside agent's", at.Thread)
		}
		if t.Address != "" {
			return nil
		}
		// A quick reply may have made a thread of its own there. The root says whose it is.
		aliases.Put(tx, link)
		if t.Address = at.Address; t.Live {
			liveIndex.Put(tx, liveSession{t.Session, t.ID, t.Address})
		}
		threads.Put(tx, t)
		audit(tx, &t, auditEntry{Event: event.ThreadOpened, Session: t.Session, Address: t.Address})
		return nil
	})
}
