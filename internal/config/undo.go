package config

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// readUndo checks what it can without the action that the undo names, which may come later.
func readUndo(action *node) *approvals.Reversal {
	n := action.get("undo")
	if n.given() && action.get("run").has("caller") {
		n.reject("the server never learns whether an action with `run.caller` was carried out, so it cannot offer an undo; remove this")
	}
	if !n.given() || !n.object("action", "args", "within") {
		return nil
	}
	undo := &approvals.Reversal{
		Action: n.need("action", "name the action that undoes this one").text(),
		Within: n.need("within", "say how long the undo is offered, as in `within: 1h`").duration(0),
	}
	for _, entry := range n.get("args").entries() {
		switch {
		case entry.kind == sequence, entry.kind == mapping:
			entry.reject("write a list or an object as one CEL expression in quotes, as in '[args.id, \"done\"]'")
		case entry.kind == scalar && strings.Contains(entry.written, "{{"):
			entry.reject("this is CEL and not a template; write it as in args.id")
		}
		undo.Arguments = append(undo.Arguments, approvals.UndoArgument{Name: entry.key, Value: entry.text()})
	}
	return undo
}

// meantAsCEL finds what nobody would write in plain text.
var meantAsCEL = regexp.MustCompile(`\b(args|facts|result)[.\[]|^["'\[{]|\w[.]\w+\(|^\w+\(`)

// failFlaw reports a flaw of the action n.
func (n *node) failFlaw(flaw approvals.Flaw) {
	at := n.find(flaw.Path)
	if len(flaw.Path) != 3 || flaw.Path[0] != "undo" || at.kind != scalar || meantAsCEL.MatchString(at.written) {
		at.fail("%s", flaw.Message)
	} else if name := strings.TrimPrefix(at.written, ":"); n.get("args").has(name) {
		at.fail("%s; for this request's argument, write args.%s", flaw.Message, name)
	} else {
		at.fail("%s; this is CEL, so text needs two pairs of quotes, as in '%s'", flaw.Message, strconv.Quote(fmt.Sprintf("%.40s", at.written)))
	}
}

// checkUndo holds the undo of a, which was read from n, to the action that it names.
func checkUndo(n *node, a Action, actions []Action) {
	undo, name := a.definition.Undo, n.get("undo").get("action")
	if undo == nil || undo.Action == "" {
		return
	}
	name.name("action", keysOf(n.parent.children)) // which reports one that is not there
	i := slices.IndexFunc(actions, func(other Action) bool { return other.Name() == undo.Action })
	if i < 0 || actions[i].checked == nil {
		return
	}
	switch target := actions[i]; {
	case target.checked.HandsOver():
		name.fail("that action has `run.caller`, so nothing would carry the undo out; name one with a back end")
	case !target.checked.Writes():
		name.fail("that action only reads, so it can undo nothing")
	default:
		checkUndoNames(n.get("undo"), target)
		checkUndoLabel(name, a.definition.Label, target.definition)
		if a.checked != nil {
			for _, flaw := range a.checked.UndoFlaws(target.checked) {
				n.failFlaw(flaw)
			}
		}
	}
}

func checkUndoNames(undo *node, target Action) {
	var names []string
	for _, arg := range target.definition.Arguments {
		names = append(names, arg.Name)
	}
	args := undo.get("args")
	given := keysOf(args.children)
	for _, entry := range args.children {
		if !slices.Contains(names, entry.key) {
			entry.fail("%s has no such argument; %s", target.Name(), suggest(entry.key, names))
			given = append(given, closest(entry.key, names)) // so that it is not called missing too
		}
	}
	var schema struct {
		Required []string `json:"required"`
	}
	_ = json.Unmarshal(target.Schema(), &schema) // the compiler wrote it
	missing := slices.DeleteFunc(schema.Required, func(name string) bool { return slices.Contains(given, name) })
	if len(missing) > 0 && args.kind != rejected {
		args.fail("%s also needs %s; give each as CEL over args, facts and result", target.Name(), strings.Join(missing, ", "))
	}
}
