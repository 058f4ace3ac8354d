// Package replay holds the findings of `countersign policy replay`, and writes them as text.
// Package approvals runs the replay itself, with the server's own rules. It takes budgets and
// grants from the audit log, in place of the stored ones. The command's --json prints these types.
package replay

import "time"

// A Kind is a sort of finding.
type Kind string

// The kinds.
const (
	// Changed is a proposal to which the edit would give another verdict, or other approvers.
	Changed Kind = "changed"
	// Earlier is one from before an earlier edit. The current file already judges it as the new one does.
	Earlier Kind = "earlier"
	// Unjudged is one whose record does not hold what the new file needs.
	Unjudged Kind = "unjudged"
	// Ended is an open request that the edit would end, in whole or in part.
	Ended Kind = "ended"
)

// A Gap is why a proposal could not be judged.
type Gap string

// The gaps.
const (
	FactsNotRead Gap = "facts_not_read"
	FactAdded    Gap = "fact_added"
	FactChanged  Gap = "fact_changed"
	OldRecord    Gap = "old_record"
	GroupUnread  Gap = "group_unread"
	LabelAdded   Gap = "label_added"
	TrustChanged Gap = "trust_changed"
	LimitChanged Gap = "limit_changed"
	Unreadable   Gap = "unreadable"
)

// A Finding is about one proposal or open request, or one step of a plan.
type Finding struct {
	Kind Kind `json:"kind"`
	// Request is empty for a proposal that was refused. Record is its seq in the audit log.
	Request string    `json:"request,omitempty"`
	Record  uint64    `json:"record,omitzero"`
	Time    time.Time `json:"time,omitzero"`
	Action  string    `json:"action"`
	Step    int       `json:"step,omitzero"`

	Was     Outcome `json:"was,omitzero"`
	WouldBe Outcome `json:"would_be,omitzero"`
	Gap     Gap     `json:"gap,omitempty"`
	// Detail names what a Gap is about, such as the fact.
	Detail string `json:"detail,omitempty"`
	// Steps are those of a plan that would fare differently.
	Steps []Finding `json:"steps,omitempty"`
}

// An Outcome has the verdict of a proposal, or the state of an open request.
type Outcome struct {
	Verdict string `json:"verdict,omitempty"`
	State   string `json:"state,omitempty"`
	Rule    int    `json:"rule,omitzero"`
	Needs   string `json:"needs,omitempty"`
	Grant   string `json:"grant,omitempty"` // the request that gave it
	Reason  string `json:"reason,omitempty"`
}

// A Summary counts a whole replay. A plan counts once.
type Summary struct {
	Judged     int         `json:"judged"`
	Changed    int         `json:"changed"`
	Earlier    int         `json:"earlier"`
	CardsSaved int         `json:"cards_saved"`
	CardsAdded int         `json:"cards_added"`
	Open       int         `json:"open"`
	Ended      int         `json:"ended"`
	Unjudged   map[Gap]int `json:"unjudged"`
}
