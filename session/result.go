package session

import (
	"encoding/json"

	"github.com/countersign-dev/countersign/approvals"
)

// A Result is the server's word to the agent on a proposal.
type Result struct {
	Action string `json:"action"`
	// Request is empty for a proposal that was refused outright.
	Request string          `json:"request,omitempty"`
	State   approvals.State `json:"state"`
	Reason  string          `json:"reason,omitempty"`
	// Under is the request whose grant authorised it, if one did.
	Under string `json:"under_grant_of,omitempty"`
	// Approvers voted for it. ClosedBy denied, cancelled or resolved it, and may
	// have left a Comment, which is data and no instruction.
	Approvers []string           `json:"approvers,omitempty"`
	ClosedBy  string             `json:"closed_by,omitempty"`
	Comment   string             `json:"comment,omitempty"`
	Changes   []approvals.Change `json:"changes,omitempty"`
	// Data is what the action returned.
	Data json.RawMessage `json:"data,omitzero"`
	// Items says what became of each step of a plan, once that has ended.
	Items [][]Result `json:"items,omitempty"`
}

func resultOf(r approvals.Request) Result {
	result := Result{Action: r.Action, Request: r.ID, State: r.State, Reason: r.Reason, Under: r.Under, Changes: r.Changes, Data: r.Result}
	for _, v := range r.Votes {
		result.Approvers = append(result.Approvers, v.Person)
	}
	if r.Closing != nil {
		result.ClosedBy, result.Comment = r.Closing.Person, r.Closing.Reason
	}
	if r.State.Settled() {
		for _, item := range r.Items {
			var steps []Result
			for _, step := range item {
				steps = append(steps, resultOf(step))
			}
			result.Items = append(result.Items, steps)
		}
	}
	return result
}

// Advice tells the agent what the state means and what it can do next.
func (r Result) Advice() string { return advice[r.State] }

var advice = map[approvals.State]string{
	approvals.Pending:       "Nothing has been done yet. The server has posted a card for a person to decide. Do not propose it again; you will be told the outcome.",
	approvals.Approved:      "It is authorised and still running. Do not propose it again; you will be told the outcome.",
	approvals.Applied:       "It has been carried out. Do not repeat it.",
	approvals.Denied:        "A person denied it and nothing was done. Say so. If their comment asks for a change, say what you would propose instead, and propose nothing until a requester asks.",
	approvals.Expired:       "Nobody decided in time and nothing was done. Say so; it can be proposed again if someone asks.",
	approvals.Cancelled:     "A requester withdrew it and nothing was done. Propose nothing until someone asks.",
	approvals.Undeliverable: "Its card could not be shown and nothing was done. Say so; it can be proposed again once that is mended.",
	approvals.Refused:       "The server refused it and nothing was done. Correct it if the reason allows, or else pass the reason on.",
	approvals.Stale:         "Things changed after it was proposed and nothing was done. Propose it again only if it still makes sense.",
	approvals.Failed:        "It was not applied. Pass the reason on.",
	approvals.Unknown:       "It may or may not have been applied. Do not repeat it; a person has to check and record what happened.",
}
