package config

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// An Action is an action that has been checked. It cannot run; those of [Backends] can.
type Action struct {
	definition approvals.Definition        // without its sources and its runner
	sources    []builder[approvals.Source] // one for each of the definition's facts
	runner     builder[approvals.Runner]

	// checked is compiled on the offline back ends, and never run. While it is held, the
	// same definition is not compiled again.
	checked *approvals.Action
}

// Name is the action's key in the file.
func (a Action) Name() string { return a.definition.Name }

// Description is what the agent is told.
func (a Action) Description() string { return a.definition.Description }

// Version is the policy version.
func (a Action) Version() string { return a.checked.Version() }

// Schema is the JSON Schema of the arguments.
func (a Action) Schema() json.RawMessage { return a.checked.Schema() }

// SendsResult reports whether the action has returns.to.
func (a Action) SendsResult() bool { return a.definition.Returns.To != "" }

func (a *Action) addFact(fact approvals.Fact, source builder[approvals.Source]) {
	a.definition.Facts, a.sources = append(a.definition.Facts, fact), append(a.sources, source)
}

// define completes the definition with sources and a runner that use b.
func (a Action) define(b *Backends) (def approvals.Definition, err error) {
	def = a.definition
	def.Facts = slices.Clone(def.Facts)
	for i, source := range a.sources {
		if def.Facts[i].Source, err = source(b); err != nil {
			return def, err
		}
	}
	def.Runner, err = a.runner(b)
	addToolSchemaFact(&def)
	return def, err
}

func (a Action) open(b *Backends) (*approvals.Action, error) {
	def, err := a.define(b)
	if err != nil {
		return nil, err
	}
	compiled, flaws := approvals.Compile(def)
	if len(flaws) > 0 {
		return nil, errors.New(flaws[0].Message)
	}
	return compiled, nil
}

func (l *loader) readActions(n *node) (actions []Action) {
	seen := map[string]*node{}
	for _, entry := range n.entries() {
		entry.checkIdentifier()
		folded := strings.ToLower(entry.key)
		if slices.Contains(controlWords, folded) {
			entry.fail("%s is a control, which people type to the bot; choose another name", folded)
		}
		if other, taken := seen[folded]; taken {
			entry.fail("this name differs from %s only in its capitals; choose another, or rename that one at %s", other.key, other.place)
		}
		seen[folded] = entry
		if entry.key == approvals.PlanAction {
			entry.warn("this is the name of the tool for plans, so no agent can propose a plan; choose another name")
		}
		if entry.object("description", "args", "facts", "once_per", "one_at_a_time", "budgets", "rules", "card", "run", "alone", "undo", "label", "accepts", "returns") {
			actions = append(actions, l.readAction(entry))
		}
		for _, part := range entry.children {
			if part.key != "card" {
				part.warnOfLookalikesBelow()
			}
		}
	}
	for _, a := range actions {
		checkUndo(n.get(a.Name()), a, actions)
	}
	return actions
}

// readAction compiles even a definition with holes in it, to report the rest.
func (l *loader) readAction(n *node) (a Action) {
	args := keysOf(n.get("args").entries())
	facts, sources, scope := l.readFacts(n.get("facts"), args)
	a.sources = sources
	a.definition = approvals.Definition{
		Name:        n.key,
		Description: n.get("description").text(),
		Arguments:   readArguments(n.get("args")),
		Facts:       facts,
		OneAtATime:  readOneAtATime(n),
		OncePer:     n.get("once_per").text(),
		Budgets:     readBudgets(n.get("budgets")),
		Rules:       l.readRules(n.get("rules")),
		Card:        readCard(n.get("card")),
		Select:      n.get("run").get("select").text(),
		Alone:       n.get("alone").boolean(false),
		Undo:        readUndo(n),
		Label:       n.get("label").name("label", l.labelNames()),
		Accepts:     n.get("accepts").names("label", l.labelNames()),
		Returns:     readReturns(n.get("returns")),
	}
	l.checkLabels(n, a.definition)
	if run := n.get("run"); run.get("sql").has("statement") {
		run.object("sql", "select")
		l.readAdHoc(run.get("sql"), &a)
	} else if run.has("caller") {
		a.runner = constant(readHandover(n))
	} else {
		a.runner = l.readRunner(run, scope)
	}
	def, err := a.define(l.offline)
	if err != nil {
		n.fail("%v", err)
		return a
	}
	checkToolSchemaName(n, def)
	action, flaws := approvals.Compile(def)
	// A flaw where a problem is known already is that problem's echo.
	flaws = slices.DeleteFunc(flaws, func(f approvals.Flaw) bool { return n.find(f.Path).failed })
	for _, flaw := range flaws {
		n.failFlaw(flaw)
	}
	if a.checked = action; action != nil {
		if action.Writes() {
			l.checkRecorders(n, def)
		}
		for _, doubt := range action.Doubts(l.roleNames) {
			n.find(doubt.Path).warn("%s", doubt.Message)
		}
	}
	return a
}

// readFacts returns, with the facts, all that a placeholder after them may name.
func (l *loader) readFacts(n *node, args []string) (facts []approvals.Fact, sources []builder[approvals.Source], scope []string) {
	scope = args
	for _, entry := range n.entries() {
		entry.checkIdentifier()
		sources = append(sources, l.readSource(entry, scope))
		facts = append(facts, approvals.Fact{Name: entry.key, Select: entry.get("select").text(), Unbound: !entry.get("bind").boolean(true)})
		scope = slices.Concat(scope, []string{"facts." + entry.key})
	}
	return facts, sources, scope
}

func readBudgets(n *node) (budgets []approvals.Budget) {
	for _, entry := range n.entries() {
		entry.checkIdentifier()
		entry.object("sum", "window", "per")
		b := approvals.Budget{
			Name: entry.key, Sum: entry.get("sum").text(), Per: entry.get("per").text(),
			Window: entry.need("window", "say how far back it counts, as in `window: 24h`").duration(0),
		}
		if b.Per == "requester" {
			b.Per, b.PerRequester = "", true
		}
		budgets = append(budgets, b)
	}
	return budgets
}

// readOneAtATime takes true to mean one request of this action at a time.
func readOneAtATime(action *node) string {
	expression := action.get("one_at_a_time").text()
	switch strings.ToLower(expression) {
	case "true":
		return strconv.Quote(action.key)
	case "false":
		return ""
	}
	return expression
}

func readCard(n *node) approvals.CardTemplate {
	n.object("title", "fields", "links", "tables", "diffs", "result", "minor_digits")
	card := approvals.CardTemplate{
		Title: n.get("title").text(), Result: n.get("result").text(),
		Fields: readLabelled(n.get("fields")), Links: readLabelled(n.get("links")),
		Diffs: readDiffs(n.get("diffs")), MinorDigits: readMinorDigits(n.get("minor_digits")),
	}
	card.Tables, card.Columns = readTables(n.get("tables"))
	return card
}

func readDiffs(n *node) (diffs []approvals.DiffTemplate) {
	for _, entry := range n.entries() {
		entry.checkPrintableKey()
		if !entry.object("before", "after") {
			continue
		}
		side := func(key, example string) string {
			// Not trimmed: blanks and line ends are part of what is compared.
			text, _ := entry.need(key, "give a template, such as `"+key+": '"+example+"'`").expanded(false)
			return text
		}
		diffs = append(diffs, approvals.DiffTemplate{Label: entry.key, Before: side("before", "{{.facts.page.body}}"), After: side("after", "{{.args.body}}")})
	}
	return diffs
}

func readMinorDigits(n *node) map[string]int {
	byCode := map[string]int{}
	for _, entry := range n.entries() {
		digits, err := strconv.Atoi(entry.text())
		if err != nil && !entry.failed {
			entry.fail("write how many digits follow the point, as in `ISK: 2`")
		}
		byCode[entry.key] = digits
	}
	return byCode
}

func readLabelled(n *node) (templates []approvals.FieldTemplate) {
	for _, entry := range n.entries() {
		entry.checkPrintableKey()
		templates = append(templates, approvals.FieldTemplate{Label: entry.key, Template: entry.text()})
	}
	return templates
}
