package policy

import (
	"encoding/json"
	"time"
)

// A Definition is an action as plain data. Package approvals documents each field, on
// its own types of the same names. Those are public, so they cannot be defined here.
type Definition struct {
	Name, Description   string
	Arguments           []Argument
	Facts               []Fact
	OncePer, OneAtATime string
	Budgets             []Budget
	Rules               []Rule
	Card                CardText
	// Run is the back end's description of what it runs.
	Run, Select string
	Alone       bool
	Undo        *Reversal
	Label       string
	Accepts     []string
	Returns     Returns
}

// Returns says which of a result is trusted, and who gets it.
type Returns struct {
	Trusted    []string
	AllTrusted bool
	To         string
}

// An Argument is one value that the agent supplies.
type Argument struct {
	Name     string
	Schema   json.RawMessage
	Optional bool
}

// A Fact is state that is read. Source is the back end's description of how.
type Fact struct {
	Name, Source, Select string
	Unbound              bool
	Form                 Form
}

// A Budget counts or sums requests over a window.
type Budget struct {
	Name         string
	Sum          string
	Window       time.Duration
	PerRequester bool
	Per          string
}

// A Rule allows, denies or asks for approval.
type Rule struct {
	When, Deny                     string
	Allow, NeedsReason             bool
	Approve                        []Need
	Expires, SignIn, EscalateAfter time.Duration
	Reach                          Reach
	Remind                         []time.Duration
	EscalateTo                     []string
	Grant                          *GrantOffer
	Window                         *Window
}

// A Need is a number of approvers. Its JSON is part of the policy version.
type Need struct {
	Roles  []string `json:"roles"`
	From   string   `json:"from,omitempty"`
	People []string `json:"people,omitempty"`
	Count  int      `json:"count"`
}

// Reach says where a card goes. Its JSON is part of the policy version.
type Reach struct {
	Channels []string `json:"channels,omitempty"`
	Direct   bool     `json:"direct,omitzero"`
	Quiet    bool     `json:"quiet,omitzero"`
}

// A GrantOffer lets approvers allow more requests for one resource.
type GrantOffer struct {
	Resource string
	For      time.Duration
	Times    int
}

// CardText is the source of a card's templates, which package card compiles.
type CardText struct {
	Title, Result string
	Fields, Links []FieldText
	Diffs         []DiffText
	Tables        []string
	Columns       []Column
	MinorDigits   map[string]int
}

// FieldText is one labelled template.
type FieldText struct {
	Label    string
	Template string
}

// A Column has a place in its table, and may hold money.
type Column struct {
	Table, Name, Currency string
}

// DiffText is the two templates of one labelled diff.
type DiffText struct {
	Label, Before, After string
}

// A Flaw is a mistake in a definition, and the configuration keys that lead to it.
type Flaw struct {
	Path    []string
	Message string
}

// Flaws collects every mistake, so that an admin sees them all at once.
type Flaws []Flaw

// Add notes err, unless it is nil.
func (f *Flaws) Add(err error, path ...string) {
	if err != nil {
		*f = append(*f, Flaw{path, err.Error()})
	}
}
