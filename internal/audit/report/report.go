// Package report counts how the cards of each action and rule were decided.
//
// It reads only the audit log, and uses no argument, fact or reason. Its memory grows with the
// number of rules, approvers and open requests, and not with the length of the log.
package report

import "time"

// A Report covers the requests that were proposed from Since on.
type Report struct {
	Since time.Time `json:"since,omitzero"`
	// Records is the length of the whole log. Unreadable ones count nowhere else.
	Records    uint64 `json:"records"`
	Unreadable int    `json:"unreadable"`
	// Total counts each card once. A plan's card also counts once for each action and each
	// rule that asked for it, so their sum can be larger.
	Total     Figures    `json:"total"`
	Actions   []Action   `json:"actions"`   // most cards first
	Approvers []Approver `json:"approvers"` // likewise
	Findings  []Finding  `json:"findings"`
}

// An Action has the figures of one action, and of each of its rules that was used.
type Action struct {
	Name string `json:"name"`
	Figures
	Rules []Rule `json:"rules"`
}

// A Rule stays the same rule for as long as its condition and its approvers do.
type Rule struct {
	// Number is its last place among the action's rules, from 1.
	Number int    `json:"number"`
	When   string `json:"when,omitempty"`
	// Needs says whose approval it asks for, in words.
	Needs string `json:"needs,omitempty"`
	// Former is set if the newest version of the action in the log no longer has it.
	Former bool `json:"former,omitzero"`
	Figures
}

// Figures describe the requests of a rule, an action or the whole server.
type Figures struct {
	Cards int `json:"cards"`
	Outcomes
	// Allowed requests needed nobody's approval, and a grant covered the Granted ones.
	Allowed int `json:"allowed"`
	Granted int `json:"granted"`
	// Time is nil if people decided no card.
	Time *Times `json:"time_to_decide,omitempty"`
}

// Outcomes add up to the number of cards. They say what deciders answered: a card that was
// approved stays so if the write then fails, and not if someone then denies it.
type Outcomes struct {
	Approved int `json:"approved"`
	// PartlyApproved is a plan of which some steps were approved, and others never will be.
	PartlyApproved int `json:"partly_approved"`
	Denied         int `json:"denied"`
	Expired        int `json:"expired"`
	Cancelled      int `json:"cancelled"`
	// Stale cards were ended by an edit, a restore, or the end of another step of their item.
	Stale         int `json:"stale"`
	Undeliverable int `json:"undeliverable"`
	Open          int `json:"open"`
}

// Times run from the proposal to the decision that stood. Percentiles are by nearest rank.
type Times struct {
	Cards  int     `json:"cards"`
	Median Seconds `json:"median_seconds"`
	P90    Seconds `json:"p90_seconds"`
	Bands  []Band  `json:"bands"`
}

// A Band counts the cards that took at least From, and less than the next band's From.
type Band struct {
	From  Seconds `json:"from_seconds"`
	Cards int     `json:"cards"`
}

// An Approver is a person who approved or denied cards.
type Approver struct {
	Name string `json:"name"`
	// Decisions counts each card once, however often they pressed its buttons.
	Decisions int `json:"decisions"`
	// Percent is their share of everybody's decisions.
	Percent int `json:"percent"`
}
