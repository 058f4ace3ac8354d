package approvals

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"

	"cel.dev/cel-go/cel"
)

// An Action is a compiled [Definition]. It is immutable.
type Action struct {
	def        Definition
	parameters []parameter
	budgets    []budget
	rules      []rule
	oncePer    *expression
	oneAtATime *expression
	// Both are nil where there is no select.
	selectFacts  []*expression
	selectResult *expression
	card         cardTemplate
	frozen       []byte // the definition as canonical JSON
	version      string
	typedEnv     *cel.Env // only while it is compiled
}

// Compile checks def and returns its action, or every flaw found.
func Compile(def Definition) (*Action, []Flaw) {
	a := &Action{def: def}
	var found flaws
	for _, arg := range def.Arguments {
		p, err := compileParameter(arg)
		found.add(err, "args", arg.Name)
		a.parameters = append(a.parameters, p)
	}
	if len(def.Rules) == 0 {
		found.add(errors.New("there are no rules, so everything would be denied; add one with allow, deny or approve"), "rules")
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
	for i, f := range def.Facts {
		a.def.Facts = def.Facts[:i] // a fact's select sees only those before it
		a.selectFacts = append(a.selectFacts, a.optional(f.Select, asSelect, &found, "facts", f.Name, "select"))
	}
	a.def.Facts = def.Facts
	a.card = a.compileCard(&found)
	if def.Runner == nil {
		found.add(errors.New("say what the action runs"), "run")
	}
	if len(found) > 0 {
		return nil, found
	}
	a.frozen, a.typedEnv = a.freeze(), nil
	sum := sha256.Sum256(a.frozen)
	a.version = hex.EncodeToString(sum[:16])
	return a, nil
}

// optional compiles an expression that may have been left out, and is then nil.
func (a *Action) optional(source string, use purpose, found *flaws, path ...string) *expression {
	if source == "" {
		return nil
	}
	e, err := a.compileExpression(source, use)
	found.add(err, path...)
	return e
}

// Name is what the agent calls the action.
func (a *Action) Name() string { return a.def.Name }

// Description is the operator's explanation, for the agent.
func (a *Action) Description() string { return a.def.Description }

// Version is the policy version. It changes whenever the definition does.
func (a *Action) Version() string { return a.version }

// freeze spells out the definition. Empty parts are left out, so that a release
// that adds an option does not change the version of actions that do not use it.
func (a *Action) freeze() []byte {
	var facts, budgets, rules, fields, links, tables []any
	for _, f := range a.def.Facts {
		facts = append(facts, compact(object{"name": f.Name, "source": f.Source.Describe(), "select": f.Select, "unbound": f.Unbound}))
	}
	for _, r := range a.rules {
		rules = append(rules, r.spelled())
	}
	for _, b := range a.budgets {
		budgets = append(budgets, compact(object{"name": b.Name, "sum": b.Sum, "window": b.Window.String(), "per_requester": b.PerRequester, "per": b.Per}))
	}
	for _, f := range a.def.Card.Fields {
		fields = append(fields, []string{f.Label, f.Template})
	}
	for _, l := range a.def.Card.Links {
		links = append(links, []string{l.Label, l.Template})
	}
	for _, name := range a.def.Card.Tables {
		tables = append(tables, name)
	}
	return canonical(compact(object{
		"name": a.def.Name, "description": a.def.Description, "args": a.Schema(),
		"facts": facts, "once_per": a.def.OncePer, "one_at_a_time": a.def.OneAtATime, "budgets": budgets, "rules": rules,
		"title": a.def.Card.Title, "fields": fields, "links": links, "tables": tables, "result": a.def.Card.Result,
		"run": a.def.Runner.Describe(), "select": a.def.Select,
	}))
}

func compact(fields object) object {
	for name, value := range fields {
		if list, isList := value.([]any); isList && len(list) == 0 || value == "" || value == false {
			delete(fields, name)
		}
	}
	return fields
}

func (a *Action) parameter(name string) (parameter, bool) {
	i := slices.IndexFunc(a.parameters, func(p parameter) bool { return p.name == name })
	if i < 0 {
		return parameter{}, false
	}
	return a.parameters[i], true
}

// checkName refuses args.name, facts.name or budgets.name if the action does not define it.
func (a *Action) checkName(root, name string) error {
	var names []string
	switch root {
	case "args":
		for _, p := range a.parameters {
			names = append(names, p.name)
		}
	case "budgets":
		for _, b := range a.def.Budgets {
			names = append(names, b.Name)
		}
	default:
		names = a.Facts()
	}
	if slices.Contains(names, name) {
		return nil
	}
	return errors.New(root + "." + name + " is not defined; this action's " + root + " are: " + listOr(names, "none"))
}

// Facts names those that the action reads, in order.
func (a *Action) Facts() (names []string) {
	for _, f := range a.def.Facts {
		names = append(names, f.Name)
	}
	return names
}

// Conditions returns each rule's condition as it was written.
func (a *Action) Conditions() (conditions []string) {
	for _, r := range a.rules {
		conditions = append(conditions, r.When)
	}
	return conditions
}
