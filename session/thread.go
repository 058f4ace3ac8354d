package session

import (
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

var (
	threads = store.Table[thread]("session.threads")
	aliases = store.Table[alias]("session.aliases")
)

// A thread holds all that a session shares with its continuations. Its size does
// not grow with the history.
type thread struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	Channel string `json:"channel,omitempty"`

	// Owner has no name until someone has opened a conversation here, with the
	// message OpenedBy.
	Owner    identity.Person `json:"owner,omitzero"`
	OpenedBy string          `json:"opened_by,omitempty"`
	// Trigger is the one that opened it, if one did.
	Trigger    string            `json:"trigger,omitempty"`
	Invited    []string          `json:"invited,omitempty"`
	Requesters []identity.Person `json:"requesters,omitempty"`

	// Outside is set if the thread's agent lives elsewhere. It has no Address at first.
	Outside *outside `json:"outside,omitempty"`

	Session string    `json:"session,omitempty"` // the newest with an owner
	Live    bool      `json:"live,omitzero"`
	Active  time.Time `json:"active,omitzero"`
	Tokens  int       `json:"tokens,omitzero"` // used by Session

	// Positions in the history.
	Last      uint64 `json:"last,omitzero"`
	LastWord  uint64 `json:"last_word,omitzero"`  // the newest message from a person; 0 after a question or a comment
	HeldAt    uint64 `json:"held_at,omitzero"`    // only a later message lets the agent propose
	StoppedAt uint64 `json:"stopped_at,omitzero"` // turns up to here do not run

	// StoppedSteps counts, for each open plan, the steps whose end has set HeldAt.
	StoppedSteps map[string]int `json:"stopped_steps,omitempty"`

	// Forgotten is the newest message whose receipt has been deleted.
	Forgotten string `json:"forgotten,omitempty"`

	Unattended int `json:"unattended,omitzero"` // turns since LastWord
	// Awaited is the allowed request whose outcome the turn AwaitedBy is waiting for.
	Awaited   string `json:"awaited,omitempty"`
	AwaitedBy uint64 `json:"awaited_by,omitzero"`
}

func (t thread) Key() string      { return t.ID }
func (t thread) Lock() store.Lock { return approvals.ThreadLock(t.ID) }
func (t thread) place() Place     { return Place{t.ID, t.Address} }
func (t thread) owned() bool      { return t.Owner.Name != "" }

func (t thread) turnLane() store.Lane { return store.Lane{Lock: t.Lock(), Name: "turns"} }

// An alias leads from the door's address to our thread.
type alias struct {
	Address string `json:"address"`
	Thread  string `json:"thread"`
}

func (a alias) Key() string      { return a.Address }
func (a alias) Lock() store.Lock { return store.Lock("address/" + a.Address) }

// PlaceOf returns where a thread is.
func PlaceOf(tx *store.Tx, threadID string) Place {
	t, _ := threads.Get(tx, threadID)
	return t.place()
}

// ThreadAt returns the ID of the thread at a door's address, if there is one.
func ThreadAt(tx *store.Tx, address string) (string, bool) {
	link, found := aliases.Get(tx, address)
	return link.Thread, found
}

// unclaimed is true while the owner is the service of a trigger.
func (t thread) unclaimed() bool { return t.Trigger != "" && len(t.Requesters) == 1 }

func (t *thread) addRequester(caller identity.Caller) {
	i := slices.IndexFunc(t.Requesters, func(p identity.Person) bool { return p.Name == caller.Person.Name })
	if i < 0 {
		i = len(t.Requesters)
		t.Requesters = append(t.Requesters, identity.Person{Name: caller.Person.Name})
	}
	if !slices.Contains(t.Requesters[i].Accounts, caller.Account) {
		t.Requesters[i].Accounts = append(t.Requesters[i].Accounts, caller.Account)
	}
}
