// Package wire holds the JSON types of the HTTP API, the MCP gateway and the command line.
// internal/door/api/openapi.yaml describes them, and tests check that the two agree.
package wire

import (
	"encoding/json"

	"github.com/countersign-dev/countersign/approvals"
)

// Actions are what an agent token can propose.
type Actions struct {
	Actions []Action `json:"actions"`
}

// An Action is described by its operator.
type Action struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Arguments   json.RawMessage `json:"arguments"` // a JSON Schema
	// Redeem is set if it has no back end.
	Redeem bool `json:"redeem"`
	// Alone is set if it cannot share a plan.
	Alone bool `json:"alone,omitzero"`
}

// A Proposal asks for an action.
type Proposal struct {
	Action       string          `json:"action"`
	Arguments    json.RawMessage `json:"arguments,omitzero"`
	Conversation string          `json:"conversation,omitempty"`
	Message      string          `json:"message,omitempty"`
}

// A PlanProposal asks for a plan.
type PlanProposal struct {
	Plan
	Conversation string `json:"conversation,omitempty"`
	Message      string `json:"message,omitempty"`
}

// A Plan is as [approvals.Service.PreparePlan] reads it.
type Plan struct {
	Items     json.RawMessage `json:"items"`
	NotBefore json.RawMessage `json:"not_before,omitzero"`
}

// A Decision is a person's choice.
type Decision struct {
	Choice approvals.Choice `json:"choice"`
	Reason string           `json:"reason,omitempty"`
	// Items are those to leave out, as in "2, 5-7". Arguments are the values to suggest.
	Items     string          `json:"items,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// Digest is the request's, as the person read it.
	Digest string `json:"digest,omitempty"`
}

// A Ruling answers a decision that counted.
type Ruling struct {
	Message string `json:"message"`
	// Request is missing if the person may no longer see it.
	Request *Request `json:"request,omitempty"`
}

// A Redemption carries a signed approval token.
type Redemption struct {
	Token   string  `json:"approval_token"`
	Request Request `json:"request"`
}

// Requests are one page of a list.
type Requests struct {
	Requests []Request `json:"requests"`
	// Next, if set, is the value of before for the next page.
	Next string `json:"next,omitempty"`
}

// PageOf takes up to limit requests, as they were fetched.
func PageOf(requests []Request, limit int) Requests {
	page := Requests{Requests: requests}
	if len(requests) == limit {
		page.Next = requests[limit-1].ID
	}
	return page
}

// A Failure is the body of every answer that is not a success.
type Failure struct {
	Error *Problem `json:"error"`
}

// A Problem says why a call failed, to programs and to people.
type Problem struct {
	Status  int    `json:"-"`
	Code    string `json:"code"`
	Message string `json:"message"`
	// RetryAfter is in seconds.
	RetryAfter int `json:"-"`
}

func (p *Problem) Error() string { return p.Message + " (" + p.Code + ")" }
