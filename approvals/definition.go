package approvals

import (
	"encoding/json"
	"strings"
	"time"
)

// A Definition is an action as its operator wrote it.
type Definition struct {
	Name        string
	Description string
	Arguments   []Argument
	Facts       []Fact
	// OncePer is a CEL expression. At most one request with its value is pending
	// or applied.
	OncePer string
	// OneAtATime is a CEL expression. Requests with the same value, of this action or
	// another, are executed one after the other.
	OneAtATime string
	Budgets    []Budget
	// Rules are tried in order. The first match wins, and no match denies.
	Rules  []Rule
	Card   CardTemplate
	Runner Runner
	// Select is a CEL expression that trims the Runner's result, which it sees as value.
	Select string
	// Alone keeps the action from sharing a plan.
	Alone bool
	Undo  *Reversal
	// Label marks its facts and its result, and so any thread in which it is proposed.
	Label string
	// Accepts are the other labels that its thread may have.
	Accepts []string
	Returns Returns
}

// Returns says what becomes of an action's result.
type Returns struct {
	// Trusted are fields that no attacker can write, as NAME or NAME.NAME. A path passes through
	// lists. AllTrusted says so of the whole result.
	Trusted    []string
	AllTrusted bool
	// To, if set, gets the result in place of the agent.
	To Recipient
}

// A Recipient is where the server sends a result.
type Recipient string

// The recipients.
const (
	ToRequester Recipient = "requester" // by direct message
	ToThread    Recipient = "thread"
)

// A Reversal is the action that people can propose to undo an applied request.
type Reversal struct {
	Action    string
	Arguments []UndoArgument
	// Within is how long after the write it is on offer.
	Within time.Duration
}

// An UndoArgument is one argument of a [Reversal].
type UndoArgument struct {
	Name string
	// Value is CEL over the applied request's args, facts and result.
	Value string
}

// An Argument is one value that the agent supplies.
type Argument struct {
	Name     string
	Schema   json.RawMessage // JSON Schema; a default makes the argument optional
	Optional bool
}

// A Fact is state read from a system of record, at the proposal and at the write.
type Fact struct {
	Name   string
	Source Source
	// Select is a CEL expression that trims what Source read, which it sees as value.
	Select string
	// Unbound lets the fact move between the two without making the request stale.
	Unbound bool
}

// A Budget counts or sums an action's requests over a sliding window, for rules to read.
type Budget struct {
	Name string
	// Sum is a CEL expression for what a request spends. If it is empty, each spends 1.
	Sum    string
	Window time.Duration
	// PerRequester keeps a total for each person. Per is a CEL expression, and keeps one
	// for each of its values. With neither there is one total.
	PerRequester bool
	Per          string
}

// A Rule has exactly one of Allow, Deny and Approve.
type Rule struct {
	// When is CEL over args, facts, requesters, channel, now, budgets, origin and thread.
	// If it is empty, the rule always matches.
	When    string
	Allow   bool
	Deny    string // the reason, for the agent and the people
	Approve []Need

	// The rest are the terms of Approve. Times count from the proposal.

	Expires time.Duration // seven days if zero
	// NeedsReason makes an approval count only with a reason.
	NeedsReason bool
	// SignIn makes an approval count only this soon after its approver has signed in.
	SignIn time.Duration
	Reach  Reach
	Remind []time.Duration
	// From EscalateAfter on, holders of EscalateTo may fill any seat of Approve.
	EscalateAfter time.Duration
	EscalateTo    []string
	Grant         *GrantOffer
	Window        *Window
}

// A Window is when an approved request may run. The request waits for the next one, and expires
// if it has not begun when that closes.
type Window struct {
	// Cron says when it opens, in five fields. Zone is an IANA name, and UTC if it is empty.
	Cron, Zone string
	For        time.Duration
}

// A Need is met by Count different people who each hold one of Roles or are one of People.
type Need struct {
	Roles []string `json:"roles"`
	// From is for rules: CEL over facts that gives names, e-mail addresses or accounts.
	// A request has the People that it came to.
	From   string   `json:"from,omitempty"`
	People []string `json:"people,omitempty"`
	Count  int      `json:"count"`
}

// Reach says where a card goes besides its thread, and who hears of it.
type Reach struct {
	Channels []string `json:"channels,omitempty"`
	Direct   bool     `json:"direct,omitzero"` // to each decider
	// Quiet turns off the mentions of deciders, and the direct messages that stand in for those.
	Quiet bool `json:"quiet,omitzero"`
}

// A GrantOffer lets approvers allow more requests like the one that they approve.
type GrantOffer struct {
	// Resource is a CEL expression. Only requests with the same value are covered.
	Resource string
	For      time.Duration
	Times    int
}

// A CardTemplate is the operator's wording of a request, in a small part of Go's
// template syntax: {{.args.x}}, {{.facts.x.y}}, {{money CENTS "USD"}} and {{if}}.
type CardTemplate struct {
	Title  string
	Fields []FieldTemplate
	// Links are templates of addresses, whose hosts are written out.
	Links []FieldTemplate
	// Diffs follow the Fields.
	Diffs []DiffTemplate
	// Tables names lists to show in rows: arguments or facts, as NAME, args.NAME or facts.NAME.
	Tables []string
	// Columns lead their tables, in this order. The columns that are not named follow.
	Columns []TableColumn
	// Result states what an applied request returned, which it sees as .result.
	Result string
	// MinorDigits gives money a currency's digits after the point, by its code in
	// capitals, where they are not those of ISO 4217.
	MinorDigits map[string]int
}

// A FieldTemplate is one labelled line of a card.
type FieldTemplate struct {
	Label    string
	Template string
}

// A TableColumn is a column of one of a card's tables.
type TableColumn struct {
	// Table is written as in [CardTemplate.Tables].
	Table, Name string
	// Currency, if set, makes each cell an amount in the smallest unit of that currency.
	Currency string
}

// A DiffTemplate is two texts that the server compares line by line. Unlike other
// templates, they may name arguments that are free text.
type DiffTemplate struct {
	Label, Before, After string
}

// A Flaw is a mistake in a definition.
type Flaw struct {
	// Path leads to it by configuration keys, such as rules, 0, when.
	Path    []string
	Message string
}

func (f Flaw) Error() string { return strings.Join(f.Path, ".") + ": " + f.Message }
