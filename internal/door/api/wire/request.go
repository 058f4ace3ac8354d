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

	// ResultDelivery is set if the server sends the result to people. There is then no Result.
	ResultDelivery approvals.ResultDelivery `json:"result_delivery,omitzero"`

	// Steps counts those of a plan. Items holds them, except in a list. Step is set on each.
	Steps int             `json:"steps,omitzero"`
	Items []Item          `json:"items,omitempty"`
	Step  *approvals.Step `json:"step,omitempty"`

	// RunsAt is set if it must wait for a time once it is approved, and Scheduled while it does.
	RunsAt    time.Time `json:"runs_at,omitzero"`
	Scheduled bool      `json:"scheduled,omitzero"`

	// Suggested are the arguments that ClosedBy would approve.
	Suggested  json.RawMessage  `json:"suggested_arguments,omitzero"`
	Offer      approvals.Choice `json:"offer,omitempty"`
	OfferUntil time.Time        `json:"offer_until,omitzero"`
	// FollowUp is the request that took up the offer. Its Prompt leads back here.
	FollowUp string            `json:"follow_up,omitempty"`
	Prompt   *approvals.Prompt `json:"prompt,omitempty"`
	Undone   bool              `json:"undone,omitzero"`

	// For its agent, which sees no card, as that shows facts.
	Conversation string          `json:"conversation,omitempty"`
	Result       json.RawMessage `json:"result,omitzero"`

	// For people, who see what the card does.
	Session string `json:"session,omitempty"`
	Title   string `json:"title,omitempty"`
	Card    string `json:"card,omitempty"`
	Digest  string `json:"digest,omitempty"`
}

// An Item is one part of a plan.
type Item struct {
	Steps []Request `json:"steps"`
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
		Steps: r.Steps, Step: r.Step, RunsAt: r.RunsAt, Scheduled: r.Scheduled, FollowUp: r.FollowUp, Prompt: r.Prompt, Undone: r.Undone,
		ResultDelivery: r.ResultDelivery,
	}
	if r.Suggestion != nil {
		w.Suggested = r.Suggestion.Arguments
	}
	if r.Offer != "" {
		w.Offer, w.OfferUntil = r.Offer, r.OfferUntil
	}
	if r.State == approvals.Pending || r.Held || r.Queued || r.Scheduled || r.Redeemable() {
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

func itemsOf(r approvals.Request, show func(approvals.Request) Request) (items []Item) {
	for _, steps := range r.Items {
		var item Item
		for _, step := range steps {
			item.Steps = append(item.Steps, show(step))
		}
		items = append(items, item)
	}
	return items
}

// ForAgent is what an agent in Slack would be told. Of an undo it gives only how that stands,
// since its arguments may come from facts, and its action need not be one of the agent's.
func ForAgent(e session.Errand) Request {
	w := common(e.Request)
	w.Conversation, w.Result = e.Conversation, e.Result
	if e.Undoes() {
		w.Arguments, w.Result, w.Changes, w.Suggested = json.RawMessage("{}"), nil, nil, nil
	}
	w.Items = itemsOf(e.Request, func(step approvals.Request) Request { return ForAgent(session.Errand{Request: step}) })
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
	w.Items = itemsOf(r, Brief)
	return w
}

// Digest stands for all that was frozen when r was proposed.
func Digest(r approvals.Request) string {
	return token.Digest(fmt.Appendf(nil, "%q", []string{r.ID, r.PolicyVersion, string(r.Arguments)}))
}
