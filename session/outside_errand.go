package session

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

var outsideRequests = store.Table[outsideRequest]("session.errands")

// An outsideRequest makes a request an outsider's own. That of a plan covers its steps.
type outsideRequest struct {
	Outsider     string `json:"outsider"`
	Request      string `json:"request"`
	Thread       string `json:"thread"`
	Conversation string `json:"conversation"`
	// Heard is when the outsider was first given the outcome.
	Heard time.Time `json:"heard,omitzero"`
	// Stopped lists, by number, the steps of a plan that have made the outsider wait.
	Stopped []int `json:"stopped,omitempty"`
}

func (e outsideRequest) Key() string      { return e.Outsider + "/" + e.Request }
func (e outsideRequest) Lock() store.Lock { return approvals.ThreadLock(e.Thread) }

// errand returns what would tie a request to the outsider of t.
func (t *thread) errand(request string) outsideRequest {
	return outsideRequest{Outsider: t.Outside.Outsider, Request: request, Thread: t.ID, Conversation: t.Outside.Conversation}
}

// ForgetErrand deletes what ties r to an outsider, as r itself is deleted. The key of its
// call stays used. tx must hold the thread's lock.
func ForgetErrand(tx *store.Tx, r approvals.Request) {
	if t, _ := threads.Get(tx, r.Thread); t.Outside != nil {
		outsideRequests.Delete(tx, t.errand(r.ID))
	}
}

// An Errand is a request of an outsider's: one that it proposed, a step of that, or one that
// a person proposed by accepting a change to it or undoing it.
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
	r, found := approvals.Get(tx, id)
	if r.Step != nil {
		id = r.Step.Plan
	}
	if e, own := outsideRequests.Get(tx, outsideRequest{Outsider: o.ID, Request: id}.Key()); found && own {
		return Errand{r, e.Conversation}, true
	}
	return Errand{}, false
}

// Errands returns a page of o's requests. A plan stands for its steps, and comes without them.
func (o Outsider) Errands(tx *store.Tx, page approvals.Page) (list []Errand) {
	span := store.Range{Prefix: o.ID + "/", Reverse: true, Limit: page.Limit}
	if page.Before != "" {
		span.Before = span.Prefix + page.Before
	}
	for _, e := range outsideRequests.Scan(tx, span) {
		r, _ := approvals.GetWithoutSteps(tx, e.Request)
		list = append(list, Errand{r, e.Conversation})
	}
	return list
}

// Withdraw cancels a request if it is o's and can still be stopped. It leaves a step as it is:
// people approve a plan as a whole, so its agent does not choose which part of it runs.
func (s *Service) Withdraw(ctx context.Context, o Outsider, id string) error {
	var locks []store.Lock
	err := s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		if e, own := o.Errand(tx, id); own && e.Step == nil && !e.Undoes() {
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

// Undoes reports whether a person proposed e to undo the outsider's work. The outsider may
// follow it, but cannot withdraw it, and its arguments may hold facts.
func (e Errand) Undoes() bool { return e.UndoOf != "" }
