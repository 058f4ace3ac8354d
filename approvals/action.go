package approvals

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
)

// An Action is a compiled [Definition]. It is immutable.
type Action struct {
	def        Definition
	parameters []parameter
	rules      []rule
	oncePer    *expression
	oneAtATime *expression
	// Both are nil where there is no select.
	selectFacts  []*expression
	selectResult *expression
	card         cardTemplate
	frozen       []byte // the definition as canonical JSON
	version      string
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
	optional := func(source string, use purpose, path ...string) *expression {
		if source == "" {
			return nil
		}
		e, err := a.compileExpression(source, use)
		found.add(err, path...)
		return e
	}
	a.oncePer, a.oneAtATime = optional(def.OncePer, asKey, "once_per"), optional(def.OneAtATime, asKey, "one_at_a_time")
	a.selectResult = optional(def.Select, asSelect, "run", "select")
	for i, f := range def.Facts {
		a.def.Facts = def.Facts[:i] // a fact's select sees only those before it
		a.selectFacts = append(a.selectFacts, optional(f.Select, asSelect, "facts", f.Name, "select"))
	}
	a.def.Facts = def.Facts
	a.card = a.compileCard(&found)
	if def.Runner == nil {
		found.add(errors.New("say what the action runs"), "run")
	}
	if len(found) > 0 {
		return nil, found
	}
	a.frozen = a.freeze()
	sum := sha256.Sum256(a.frozen)
	a.version = hex.EncodeToString(sum[:16])
	return a, nil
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
	var facts, rules, fields, links, tables []any
	for _, f := range a.def.Facts {
		facts = append(facts, compact(object{"name": f.Name, "source": f.Source.Describe(), "select": f.Select, "unbound": f.Unbound}))
	}
	for _, r := range a.rules {
		spelled := object{"when": r.When, "allow": r.Allow, "deny": r.Deny}
		if r.gated() {
			spelled["approve"], spelled["expires"] = r.Approve, r.Expires.String()
		}
		rules = append(rules, compact(spelled))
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
		"facts": facts, "once_per": a.def.OncePer, "one_at_a_time": a.def.OneAtATime, "rules": rules,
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

// checkName refuses args.name or facts.name if the action does not define it.
func (a *Action) checkName(root, name string) error {
	var names []string
	if root == "args" {
		for _, p := range a.parameters {
			names = append(names, p.name)
		}
	} else {
		for _, f := range a.def.Facts {
			names = append(names, f.Name)
		}
	}
	if slices.Contains(names, name) {
		return nil
	}
	return errors.New(root + "." + name + " is not defined; this action's " + root + " are: " + listOr(names, "none"))
}
