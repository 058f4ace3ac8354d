package wire

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/approvals/token"
	"github.com/countersign-dev/countersign/internal/admin/terminal"
	"github.com/countersign-dev/countersign/session"
)

// A Request is as much of one as its reader may know.
type Request struct {
	ID     string          `json:"id"`
	Action string          `json:"action"`
	State  approvals.State `json:"state"`
	// Waiting is set while there is nothing to do but wait.
	Waiting    bool            `json:"waiting"`
	Redeemable bool            `json:"redeemable"`
	Arguments  json.RawMessage `json:"arguments"`
	Created    time.Time       `json:"created"`
	Expires    time.Time       `json:"expires,omitzero"`
	Requesters []string        `json:"requesters"`
	Approvers  []string        `json:"approvers"`
	Agent      string          `json:"agent,omitempty"`
	Reason     string          `json:"reason,omitempty"`
	ClosedBy   string          `json:"closed_by,omitempty"`
	Comment    string          `json:"comment,omitempty"`
	Changes    []Change        `json:"changes,omitempty"`

	// For its agent, which sees no card, as that shows facts.
	Conversation string          `json:"conversation,omitempty"`
	Result       json.RawMessage `json:"result,omitzero"`

	// For people, who see what the card does.
	Session string `json:"session,omitempty"`
	Title   string `json:"title,omitempty"`
	Card    string `json:"card,omitempty"`
	Digest  string `json:"digest,omitempty"`
}

// A Change is a fact that moved.
type Change struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Waiting reports whether there is nothing to do about r but wait.
func Waiting(r approvals.Request) bool { return !r.State.Settled() && !r.Redeemable() }

func common(r approvals.Request) Request {
	w := Request{
		ID: r.ID, Action: r.Action, State: r.State, Waiting: Waiting(r), Redeemable: r.Redeemable(),
		Arguments: r.Arguments, Created: r.Created, Agent: r.Outside, Reason: r.Reason,
	}
	if r.State == approvals.Pending || r.Held || r.Queued || r.Redeemable() {
		w.Expires = r.Expires
	}
	for _, p := range r.Requesters {
		w.Requesters = append(w.Requesters, p.Name)
	}
	for _, v := range r.Votes {
		w.Approvers = append(w.Approvers, v.Person)
	}
	if r.Closing != nil {
		w.ClosedBy, w.Comment = r.Closing.Person, r.Closing.Reason
	}
	for _, c := range r.Changes {
		w.Changes = append(w.Changes, Change{c.Name, c.Old.Text, c.New.Text})
	}
	return w
}

// ForAgent is what an agent in Slack would be told.
func ForAgent(e session.Errand) Request {
	w := common(e.Request)
	w.Conversation, w.Result = e.Conversation, e.Result
	return w
}

// Brief is a request in a person's list.
func Brief(r approvals.Request) Request {
	w := common(r)
	w.Session, w.Title = r.Session, r.Card.Title
	return w
}

// Whole is a request for a person to decide.
func Whole(r approvals.Request) Request {
	w := Brief(r)
	w.Card, w.Digest = terminal.Card(r), Digest(r)
	return w
}

// Digest stands for all that was frozen when r was proposed.
func Digest(r approvals.Request) string {
	return token.Digest(fmt.Appendf(nil, "%q", []string{r.ID, r.PolicyVersion, string(r.Arguments)}))
}
