package session

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
)

// A Result is the server's word to the agent on a proposal.
type Result struct {
	Action string `json:"action"`
	// Request is empty for a proposal that was refused outright.
	Request string          `json:"request,omitempty"`
	State   approvals.State `json:"state"`
	Reason  string          `json:"reason,omitempty"`
	// Prompt is set if a person proposed it, and not the agent.
	Prompt *approvals.Prompt `json:"proposed_by,omitempty"`
	// RunsAt is set if it must wait until then, once it is approved.
	RunsAt time.Time `json:"runs_at,omitzero"`
	// Under is the request whose grant authorised it, if one did.
	Under string `json:"under_grant_of,omitempty"`
	// Approvers voted for it. ClosedBy denied, cancelled or resolved it, and may
	// have left a Comment, which is data and no instruction.
	Approvers []string `json:"approvers,omitempty"`
	ClosedBy  string   `json:"closed_by,omitempty"`
	Comment   string   `json:"comment,omitempty"`
	// Suggested are the values that ClosedBy would change.
	Suggested []approvals.Change `json:"suggested,omitempty"`
	Changes   []approvals.Change `json:"changes,omitempty"`
	// Data is what the action returned.
	Data json.RawMessage `json:"data,omitzero"`
	// Delivery is set in place of Data if the server sends that to people.
	Delivery approvals.ResultDelivery `json:"result_delivery,omitzero"`
	// Steps are those of a plan, in order. They are given once it has ended, and with a question.
	Steps []StepResult `json:"steps,omitempty"`
}

// forAgent leaves of an undo only how it stands. Its arguments may come from facts, and its
// action need not be one of the agent's.
func forAgent(r approvals.Request) approvals.Request {
	if r.UndoOf == "" {
		return r
	}
	r.Arguments, r.Result, r.Changes, r.Suggestion = json.RawMessage("{}"), nil, nil, nil
	items := make([][]approvals.Request, len(r.Items))
	for i, item := range r.Items {
		for _, step := range item {
			items[i] = append(items[i], forAgent(step))
		}
	}
	r.Items = items
	return r
}

func resultOf(r approvals.Request) Result {
	result := Result{Action: r.Action, Request: r.ID, State: r.State, Reason: r.Reason, Prompt: r.Prompt, Under: r.Under, Changes: r.Changes, Data: r.Result}
	result.Delivery = deliveryOf(r)
	for _, v := range r.Votes {
		result.Approvers = append(result.Approvers, v.Person)
	}
	if r.Closing != nil {
		result.ClosedBy, result.Comment = r.Closing.Person, r.Closing.Reason
	}
	if r.Suggestion != nil {
		result.Suggested = r.Suggestion.Changes
	}
	if !r.State.Settled() {
		result.RunsAt = r.RunsAt.UTC()
	} else if r.ID != "" { // the Reason of a plan that was refused outright says all
		result.Steps = stepResults(r)
	}
	return result
}

// deliveryOf is the same whether or not the result has arrived yet, so that a turn and its history agree.
func deliveryOf(r approvals.Request) approvals.ResultDelivery {
	d := r.ResultDelivery
	if d.State == approvals.ResultSent {
		d.State, d.Note = approvals.ResultSending, ""
	}
	return d
}

// deliveryAdvice is for r and all its steps.
func (r Result) deliveryAdvice() (text string) {
	has := func(states ...approvals.DeliveryState) bool {
		return slices.Contains(states, r.Delivery.State) || slices.ContainsFunc(r.Steps, func(s StepResult) bool { return slices.Contains(states, s.Delivery.State) })
	}
	if has(approvals.ResultSending, approvals.ResultSent) {
		text += ` The server itself sends the result to whoever "result_delivery" names, and tells the thread if it cannot. You will not see it. Say where it goes, and do not guess what it holds.`
	}
	if has(approvals.ResultNotSent) {
		text += ` A result whose state is "not_sent" is gone, and the server cannot send it now. Say so, and why.`
	}
	return text
}

// Advice tells the agent what the state means and what it can do next.
func (r Result) Advice() string {
	text := advice[r.State]
	switch at := r.RunsAt.UTC().Format(time.RFC3339); {
	case len(r.Suggested) > 0:
		text = suggestedAdvice
	case !r.RunsAt.IsZero() && r.State == approvals.Approved:
		text = "It is authorised, and waits until " + at + ". Say so; it can be cancelled until then. Do not propose it again; you will be told the outcome."
	case !r.RunsAt.IsZero():
		text += " If it is approved, it waits until " + at + "."
	case r.Prompt != nil && r.State.Settled() && r.State != approvals.Unknown:
		text = "Say how it ended, and propose nothing until a requester asks."
	}
	if r.Prompt != nil {
		text = promptAdvice[r.Prompt.Choice] + " " + text
	}
	return text + r.deliveryAdvice()
}

const suggestedAdvice = "A person denied it and suggested other values. Nothing was done. Say so, and that a requester can press Accept on the card. " +
	"Do not propose those values yourself."

var promptAdvice = map[approvals.Choice]string{
	approvals.Accept: "You did not propose this. A person did, by accepting the values that were suggested for an earlier request.",
	approvals.Undo:   "You did not propose this. A person did, to undo an earlier request.",
}

var advice = map[approvals.State]string{
	approvals.Pending:       "Nothing has been done yet. The server has posted a card for a person to decide. Do not propose it again; you will be told the outcome.",
	approvals.Approved:      "It is authorised and still running. Do not propose it again; you will be told the outcome.",
	approvals.Applied:       "It has been carried out. Do not repeat it.",
	approvals.Denied:        "A person denied it and nothing was done. Say so. If their comment asks for a change, say what you would propose instead, and propose nothing until a requester asks.",
	approvals.Expired:       "Its time ran out before it was decided or could run, and nothing was done. Say so; it can be proposed again if someone asks.",
	approvals.Cancelled:     "A requester withdrew it and nothing was done. Propose nothing until someone asks.",
	approvals.Undeliverable: "Its card could not be shown and nothing was done. Say so; it can be proposed again once that is mended.",
	approvals.Refused:       "The server refused it and nothing was done. Correct it if the reason allows, or else pass the reason on.",
	approvals.Stale:         "Things changed after it was proposed and nothing was done. Propose it again only if it still makes sense.",
	approvals.Failed:        "It was not applied. Pass the reason on.",
	approvals.Unknown:       "It may or may not have been applied. Do not repeat it; a person has to check and record what happened.",

	approvals.Partial: `Only the steps whose state is "applied" were carried out. Do not repeat those. Say exactly which were not, and why: ` +
		`"left_out" means that a person took the item out, and "skipped" that another step of its item was not applied. Propose none again until a requester asks.`,
	approvals.LeftOut: "A person took this step's item out of its plan, and it was not done. Do not propose it again until a requester asks.",
	approvals.Skipped: "It was not done, because another step of its item was not applied. Do not propose it without that step.",
}
