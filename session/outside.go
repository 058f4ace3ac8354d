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

var conversations = store.Table[conversation]("session.conversations")

// A conversation leads from an outsider's name for it to our thread.
type conversation struct {
	Outsider string `json:"outsider"`
	Name     string `json:"name"`
	Thread   string `json:"thread"`
}

func (c conversation) Key() string      { return c.Outsider + "/" + c.Name }
func (c conversation) Lock() store.Lock { return outsiderLock(c.Outsider) }

// Offered lists the actions that o can propose now.
func (s *Service) Offered(o Outsider) []*approvals.Action {
	return slices.DeleteFunc(s.cfg.Approvals.Actions(), func(a *approvals.Action) bool { return !slices.Contains(o.Actions, a.Name()) })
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
