package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/moreslices"
)

// A Case is a supposed proposal, and what should come of it.
type Case struct {
	approvals.Case
	Name string
	// At is zero unless the case names a time.
	At time.Time
	// Roles adds people to roles, in place of groups that cannot be read offline.
	Roles map[string][]string

	Expectation
	// ExpectSteps has one for each step of a plan.
	ExpectSteps []Expectation
}

// An Expectation is what should come of a case or of a step. Each part is checked only if it is set.
type Expectation struct {
	Line                 int
	Expect               approvals.Verdict
	Rule                 int
	Reason, Needs, Title string
	Deciders             []string
	RunsAt               time.Time
}

var (
	situationKeys   = []string{"name", "requester", "roles", "channel", "at", "spent", "thread"}
	proposalKeys    = []string{"action", "args", "facts", "origin"}
	planKeys        = []string{"items", "not_before"}
	expectationKeys = []string{"expect", "rule", "reason", "needs", "deciders", "title", "runs_at"}
)

var verdicts = []string{
	string(approvals.VerdictAllow), string(approvals.VerdictApprove), string(approvals.VerdictDeny),
	string(approvals.VerdictInvalid), string(approvals.VerdictError), string(approvals.VerdictBlocked),
}

// LoadCases reads a file of cases for c's actions. If it is wrong, the error is [Problems].
func (c *Config) LoadCases(path string) (cases []Case, err error) {
	data, _, err := readLimited(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	l := &loader{opts: Options{Getenv: os.LookupEnv}, cfg: Config{People: c.People, Roles: c.Roles, Actions: c.Actions, Triggers: c.Triggers, Labels: c.Labels}}
	if root := l.parseYAML(path, data); root != nil && root.object("cases") {
		for _, item := range root.need("cases", "start the file with `cases:` and list them below").filledList("case") {
			if item.object(slices.Concat(situationKeys, proposalKeys, planKeys, expectationKeys)...) {
				cases = append(cases, l.readCase(item))
			}
		}
	}
	if len(l.problems) > 0 {
		return nil, l.problems.sorted(path)
	}
	return cases, nil
}

// filledList reads a list that is written as one, and is not empty.
func (n *node) filledList(what string) []*node {
	if n.given() && (n.kind != sequence || len(n.children) == 0) {
		n.reject("expected a list of at least one %s, each starting with a dash", what)
	}
	return n.children
}

func (l *loader) readCase(n *node) Case {
	roles := slices.Collect(maps.Keys(l.cfg.Roles))
	n.need("expect", "write allow, approve or deny")
	c := Case{Name: n.get("name").text(), At: n.get("at").timestamp(), Roles: map[string][]string{}, Expectation: l.readExpectation(n)}
	if !n.has("items") {
		c.Case = l.readCaseProposal(n, c.Expect == approvals.VerdictInvalid)
	}
	c.Origin.Channel = n.get("channel").text()
	for _, name := range l.readCasePeople(n.need("requester", "name who asks, from people")) {
		c.Origin.Requesters = append(c.Origin.Requesters, identity.Person{Name: name})
	}
	if len(c.Origin.Requesters) == 0 && !n.failed {
		n.get("requester").fail("name at least one person")
	}
	for _, role := range n.get("roles").entries() {
		if c.Roles[role.key] = l.readCasePeople(role); !slices.Contains(roles, role.key) {
			role.fail("there is no such role; %s", suggest(role.key, sorted(roles)))
		}
	}
	c.Spent = map[string]int64{}
	for _, budget := range n.get("spent").entries() {
		var err error
		if c.Spent[budget.key], err = strconv.ParseInt(budget.text(), 10, 64); !budget.failed && (err != nil || c.Spent[budget.key] < 0) {
			budget.fail("write a whole number in plain digits, not %.40q", budget.written)
		}
	}
	if n.has("items") {
		n.refuseKeys("this key does not apply to a whole plan; put it in a step", "action", "args", "facts", "origin", "rule")
		l.readCasePlan(n, &c)
	} else {
		n.refuseKeys("this key is only for a plan; give `items` in place of `action`", "not_before")
	}
	l.readCaseThread(n.get("thread"), &c.Case)
	timed := func(e Expectation) bool { return !e.RunsAt.IsZero() }
	if n.has("not_before") || timed(c.Expectation) || slices.ContainsFunc(c.ExpectSteps, timed) {
		n.need("at", "say when this is proposed, or the case would pass only on some days")
	}
	return c
}

func (n *node) refuseKeys(why string, keys ...string) {
	for _, key := range keys {
		if n.has(key) {
			n.get(key).fail("%s", why)
		}
	}
}

// readCaseProposal reads the action of a case or of a step. One that never comes to the rules needs no facts.
func (l *loader) readCaseProposal(n *node, invalid bool) (c approvals.Case) {
	var actions []string
	for _, a := range l.cfg.Actions {
		actions = append(actions, a.Name())
	}
	name := n.need("action", "name one of the configuration's actions")
	if name.written == approvals.PlanAction && !slices.Contains(actions, name.written) {
		name.fail("for a plan, give `items` in place of `action` and `args`")
		return c
	}
	c.Action, c.Arguments = name.name("action", actions), encodeEntries(n.get("args").entries(), (*node).value)
	if action, found := l.cfg.action(c.Action); found {
		c.Facts = readCaseFacts(n.get("facts"), action.checked.Facts(), invalid)
	}
	c.Read = &approvals.Supposed{Origins: map[string]string{}}
	for _, entry := range n.get("origin").entries() {
		c.Read.Origins[entry.key] = entry.text()
	}
	return c
}

// readCaseThread sets what the rules read as thread, for c and each of its steps.
func (l *loader) readCaseThread(n *node, c *approvals.Case) {
	n.object("untrusted", "labels")
	untrusted, labels := n.get("untrusted").boolean(false), n.get("labels").names("label", l.labelNames())
	c.Read = cmp.Or(c.Read, &approvals.Supposed{})
	for _, part := range append([]approvals.Case{*c}, c.Steps...) {
		if part.Read != nil {
			part.Read.Untrusted, part.Read.Labels = untrusted, labels
		}
	}
}

func (l *loader) readExpectation(n *node) Expectation {
	e := Expectation{
		Line: n.line, Expect: approvals.Verdict(n.get("expect").name("verdict", verdicts)), Rule: n.get("rule").count(0, maxNodes),
		Reason: n.get("reason").text(), Needs: n.get("needs").text(), Title: n.get("title").text(), RunsAt: n.get("runs_at").timestamp(),
	}
	if deciders := n.get("deciders"); deciders.given() {
		e.Deciders = append([]string{}, l.readCasePeople(deciders)...)
	}
	return e
}

// readCasePeople takes names or e-mail addresses, as a role does, and returns names.
func (l *loader) readCasePeople(n *node) (names []string) {
	var known []string
	for _, p := range l.cfg.People {
		known = append(known, p.Name)
	}
	for _, item := range n.items() {
		name, found := l.cfg.FindPerson(item.text())
		if !found {
			name = item.name("person", known) // which reports it
		}
		names = moreslices.AppendNew(names, name)
	}
	return names
}

// readCaseFacts gives every fact a value, so that a test never reads a real system.
func readCaseFacts(n *node, names []string, unused bool) map[string]json.RawMessage {
	facts := map[string]json.RawMessage{}
	if len(names) == 0 && len(n.entries()) > 0 {
		n.fail("this action has no facts")
	} else if n.object(names...) {
		for _, name := range names {
			if facts[name] = json.RawMessage("null"); !unused || n.has(name) {
				facts[name] = n.need(name, "give it as the rules see it, or as null").value()
			}
		}
	}
	return facts
}
