// Package policy compiles an action's arguments, rules and other expressions, and
// evaluates them. It does no I/O, knows nothing of requests, and denies by default.
package policy

import (
	"errors"
	"strconv"

	"cel.dev/cel-go/cel"
)

// An Action is a compiled [Definition]. It is immutable.
type Action struct {
	Parameters []Parameter
	// Text is the definition as canonical JSON, and Version is its hash.
	Text    []byte
	Version string

	def     Definition
	rules   []rule
	budgets []budget
	// Each of these is nil where the definition has none.
	oncePer, oneAtATime, selectResult *expression
	selectFacts, undoArguments        []*expression

	typedEnv *cel.Env // only while it is compiled
}

// Compile returns def's action. If there are flaws, the action is good only for
// checking names, so that the flaws of its card can be found too.
func Compile(def Definition) (*Action, Flaws) {
	a := &Action{def: def}
	var found Flaws
	for _, arg := range def.Arguments {
		p, err := compileParameter(arg)
		found.Add(err, "args", arg.Name)
		a.Parameters = append(a.Parameters, p)
	}
	if len(def.Rules) == 0 {
		found.Add(errors.New("there are no rules, so everything would be denied; add one with allow, deny or approve"), "rules")
	}
	for i, r := range def.Rules {
		a.rules = append(a.rules, a.compileRule(r, &found, "rules", strconv.Itoa(i)))
	}
	for _, b := range def.Budgets {
		a.budgets = append(a.budgets, a.compileBudget(b, &found))
	}
	a.oncePer = a.optional(def.OncePer, asKey, &found, "once_per")
	a.oneAtATime = a.optional(def.OneAtATime, asKey, &found, "one_at_a_time")
	a.selectResult = a.optional(def.Select, asSelect, &found, "run", "select")
	if def.Undo != nil {
		a.undoArguments = a.compileUndo(*def.Undo, &found)
	}
	a.checkReturns(&found)
	for i, f := range def.Facts {
		a.def.Facts = def.Facts[:i] // a fact's select sees only those before it
		a.selectFacts = append(a.selectFacts, a.optional(f.Select, asSelect, &found, "facts", f.Name, "select"))
	}
	a.def.Facts, a.typedEnv = def.Facts, nil
	if len(found) == 0 {
		a.setVersion()
	}
	return a, found
}

// Name is what the agent calls the action.
func (a *Action) Name() string { return a.def.Name }

// FactNames lists the facts in the order in which they are read.
func (a *Action) FactNames() (names []string) {
	for _, f := range a.def.Facts {
		names = append(names, f.Name)
	}
	return names
}

// Keys returns the values of once_per and one_at_a_time. One that is not set is empty.
func (a *Action) Keys(in Inputs) (once, queue string, err error) {
	if a.oncePer == nil && a.oneAtATime == nil {
		return "", "", nil
	}
	variables := a.variables(in)
	if a.oncePer != nil {
		if once, err = a.oncePer.key(variables); err != nil {
			return "", "", brokenError{"once_per", err}
		}
	}
	if a.oneAtATime != nil {
		if queue, err = a.oneAtATime.key(variables); err != nil {
			return "", "", brokenError{"one_at_a_time", err}
		}
	}
	return once, queue, nil
}

type budget struct {
	Budget
	sum, per *expression
	limits   []limit
}

func (a *Action) compileBudget(b Budget, found *Flaws) budget {
	if b.Window <= 0 {
		found.Add(errors.New("a budget needs a `window`, such as 24h"), "budgets", b.Name)
	}
	return budget{b, a.optional(b.Sum, asAmount, found, "budgets", b.Name, "sum"), a.optional(b.Per, asKey, found, "budgets", b.Name, "per"), a.findLimits(b.Name)}
}

// A Share is what one request spends of one budget.
type Share struct {
	Budget string
	// Per is the value of the budget's per, if it has one.
	Per    string
	Amount int64
}

// Shares returns one for each budget, in order.
func (a *Action) Shares(in Inputs) (shares []Share, err error) {
	if len(a.budgets) == 0 {
		return nil, nil
	}
	variables := a.variables(in)
	for _, b := range a.budgets {
		share := Share{Budget: b.Name, Amount: 1}
		if b.sum != nil {
			share.Amount, err = b.sum.amount(variables)
		}
		if b.per != nil && err == nil {
			share.Per, err = b.per.key(variables)
		}
		if err != nil {
			return nil, brokenError{"The budget " + b.Name, err}
		}
		shares = append(shares, share)
	}
	return shares, nil
}
