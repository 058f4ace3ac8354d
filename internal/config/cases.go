package config

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
)

// A Case is a supposed proposal, and what should come of it.
type Case struct {
	approvals.Case
	Name string
	Line int
	// At is zero unless the case names a time.
	At time.Time
	// Roles adds people to roles, in place of groups that cannot be read offline.
	Roles map[string][]string

	Expect approvals.Verdict
	// Each of these is checked only if it is set.
	Rule                 int
	Reason, Needs, Title string
	Deciders             []string
}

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
	l := &loader{opts: Options{Getenv: os.LookupEnv}, cfg: Config{People: c.People, Roles: c.Roles, Actions: c.Actions}}
	if root := l.parseYAML(path, data); root != nil && root.object("cases") {
		list := root.need("cases", "start the file with `cases:` and list them below")
		if list.given() && (list.kind != sequence || len(list.children) == 0) {
			list.reject("expected a list of at least one case, each starting with a dash")
		}
		for _, item := range list.children {
			if item.object("name", "action", "args", "facts", "requester", "roles", "channel", "at", "spent", "expect", "rule", "reason", "needs", "deciders", "title") {
				cases = append(cases, l.readCase(item))
			}
		}
	}
	if len(l.problems) > 0 {
		return nil, l.problems.sorted(path)
	}
	return cases, nil
}

func (l *loader) readCase(n *node) Case {
	var actions, roles []string
	for _, a := range l.cfg.Actions {
		actions = append(actions, a.Name())
	}
	for role := range l.cfg.Roles {
		roles = append(roles, role)
	}
	c := Case{
		Line: n.line, Name: n.get("name").text(), At: n.get("at").timestamp(), Roles: map[string][]string{},
		Expect: approvals.Verdict(n.need("expect", "write allow, approve or deny").name("verdict", verdicts)),
		Rule:   n.get("rule").count(0, maxNodes), Reason: n.get("reason").text(), Needs: n.get("needs").text(), Title: n.get("title").text(),
	}
	if deciders := n.get("deciders"); deciders.given() {
		c.Deciders = append([]string{}, l.readCasePeople(deciders)...)
	}
	c.Action, c.Origin.Channel = n.need("action", "name one of the configuration's actions").name("action", actions), n.get("channel").text()
	c.Arguments = encodeEntries(n.get("args").entries(), (*node).value)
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
	if i := slices.Index(actions, c.Action); i >= 0 {
		c.Facts = readCaseFacts(n.get("facts"), l.cfg.Actions[i].checked.Facts(), c.Expect == approvals.VerdictInvalid)
	}
	return c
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
		names = appendNew(names, name)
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
			if facts[name] = json.RawMessage("null"); !unused {
				facts[name] = n.need(name, "give it as the rules see it, or as null").value()
			}
		}
	}
	return facts
}

// value reads any YAML as JSON.
func (n *node) value() json.RawMessage {
	switch {
	case n.kind == sequence:
		return encodeEach(n.children, (*node).value)
	case n.kind == mapping:
		return encodeEntries(n.children, (*node).value)
	case n.kind != scalar:
		return json.RawMessage("null")
	case n.plain && jsonNumber.MatchString(n.written):
		return json.RawMessage(n.written)
	}
	return n.literal(nil)
}

func (n *node) timestamp() time.Time {
	text := n.text()
	t, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1))
	if text != "" && err != nil {
		n.fail("%.40q is not a time with its zone, such as 2026-03-14T09:30:00+01:00", n.written)
	}
	return t
}
