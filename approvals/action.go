package approvals

import (
	"encoding/json"
	"errors"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// An Action is a compiled [Definition]. It is immutable.
type Action struct {
	def Definition
	*compilation
}

// Compile checks def and returns its action, or every flaw found.
func Compile(def Definition) (*Action, []Flaw) {
	c, found := compile(def.data())
	if def.Runner == nil {
		found.Add(errors.New("say what the action runs"), "run")
	}
	if _, handsOver := def.Runner.(Handover); handsOver && def.Returns.To != "" {
		found.Add(errors.New("the server does not run an action with `run.caller`, so it has no result to send; remove this"), "returns", "to")
	}
	if len(found) > 0 {
		return nil, flawsOf(found)
	}
	return &Action{def, c}, nil
}

// Name is what the agent calls the action.
func (a *Action) Name() string { return a.def.Name }

// Description is the operator's explanation, for the agent.
func (a *Action) Description() string { return a.def.Description }

// Reads reports whether the action only reads.
func (a *Action) Reads() bool { return a.def.Runner.Target() == "" && !a.HandsOver() }

// Version is the policy version. It changes whenever the definition does.
func (a *Action) Version() string { return a.compiled.Version }

// Schema returns the JSON Schema of the action's arguments, for the agent.
func (a *Action) Schema() json.RawMessage { return a.compiled.Schema() }

// Writes is false for an action that only reads.
func (a *Action) Writes() bool { return a.def.Runner.Target() != "" }

// Alone is true of an action that cannot share a plan.
func (a *Action) Alone() bool { return a.def.Alone }

// Facts names those that the action reads, in order.
func (a *Action) Facts() (names []string) { return a.compiled.FactNames() }

// Conditions returns each rule's condition as it was written.
func (a *Action) Conditions() (conditions []string) {
	return mapSlice(a.def.Rules, func(r Rule) string { return r.When })
}

// Doubts returns what is valid in the rules and probably not meant: a rule that can never
// be reached, or a test for a value or one of roles that cannot occur. It misses some of
// these, and reports nothing else.
func (a *Action) Doubts(roles []string) []Flaw { return flawsOf(a.compiled.Lint(roles)) }

// UndoFlaws returns the values in the action's undo that target, the action which that names,
// would always refuse.
func (a *Action) UndoFlaws(target *Action) []Flaw {
	if a.def.Undo == nil {
		return nil
	}
	return flawsOf(a.compiled.CheckUndoValues(target.compiled))
}

func flawsOf(found policy.Flaws) []Flaw {
	return mapSlice(found, func(f policy.Flaw) Flaw { return Flaw(f) })
}

// data is the definition as the compiler takes it: with descriptions in place of back ends.
func (d Definition) data() policy.Definition {
	field := func(f FieldTemplate) policy.FieldText { return policy.FieldText(f) }
	return policy.Definition{
		Name: d.Name, Description: d.Description, OncePer: d.OncePer, OneAtATime: d.OneAtATime,
		Run: describe(d.Runner), Select: d.Select, Rules: mapSlice(d.Rules, Rule.data), Alone: d.Alone, Undo: d.Undo.data(),
		Label: d.Label, Accepts: d.Accepts, Returns: policy.Returns{Trusted: d.Returns.Trusted, AllTrusted: d.Returns.AllTrusted, To: string(d.Returns.To)},
		Arguments: mapSlice(d.Arguments, func(a Argument) policy.Argument { return policy.Argument(a) }),
		Budgets:   mapSlice(d.Budgets, func(b Budget) policy.Budget { return policy.Budget(b) }),
		Facts: mapSlice(d.Facts, func(f Fact) policy.Fact {
			return policy.Fact{Name: f.Name, Source: describe(f.Source), Select: f.Select, Unbound: f.Unbound, Form: formOf(f.Source)}
		}),
		Card: policy.CardText{
			Title: d.Card.Title, Result: d.Card.Result, Tables: d.Card.Tables, MinorDigits: d.Card.MinorDigits,
			Fields: mapSlice(d.Card.Fields, field), Links: mapSlice(d.Card.Links, field),
			Diffs:   mapSlice(d.Card.Diffs, func(t DiffTemplate) policy.DiffText { return policy.DiffText(t) }),
			Columns: mapSlice(d.Card.Columns, func(c TableColumn) policy.Column { return policy.Column(c) }),
		},
	}
}

func (r Rule) data() policy.Rule {
	return policy.Rule{
		When: r.When, Allow: r.Allow, Deny: r.Deny, Approve: mapSlice(r.Approve, func(n Need) policy.Need { return policy.Need(n) }),
		Expires: r.Expires, NeedsReason: r.NeedsReason, SignIn: r.SignIn, Reach: policy.Reach(r.Reach), Remind: r.Remind,
		EscalateAfter: r.EscalateAfter, EscalateTo: r.EscalateTo, Grant: (*policy.GrantOffer)(r.Grant), Window: (*policy.Window)(r.Window),
	}
}

func (u *Reversal) data() *policy.Reversal {
	if u == nil {
		return nil
	}
	arguments := mapSlice(u.Arguments, func(a UndoArgument) policy.UndoArgument { return policy.UndoArgument(a) })
	return &policy.Reversal{Action: u.Action, Arguments: arguments, Within: u.Within}
}

// describe allows for the back end that a flawed definition lacks.
func describe(backEnd interface{ Describe() string }) string {
	if backEnd == nil {
		return ""
	}
	return backEnd.Describe()
}
