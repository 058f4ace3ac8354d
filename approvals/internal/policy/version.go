package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// setVersion writes the definition out. Empty parts are left out, so that a release
// that adds an option does not change the version of actions that do not use it.
func (a *Action) setVersion() {
	var facts, budgets, rules, tables, columns, diffs, digits []any
	for _, f := range a.def.Facts {
		facts = append(facts, compact(jsonvalue.Object{"name": f.Name, "source": f.Source, "select": f.Select, "unbound": f.Unbound}))
	}
	for _, r := range a.rules {
		rules = append(rules, r.text())
	}
	for _, b := range a.budgets {
		budgets = append(budgets, compact(jsonvalue.Object{"name": b.Name, "sum": b.Sum, "window": b.Window.String(), "per_requester": b.PerRequester, "per": b.Per}))
	}
	card := a.def.Card
	for _, name := range card.Tables {
		tables = append(tables, name)
	}
	for _, c := range card.Columns {
		columns = append(columns, []string{c.Table, c.Name, c.Currency})
	}
	for _, d := range card.Diffs {
		diffs = append(diffs, []string{d.Label, d.Before, d.After})
	}
	for _, code := range slices.Sorted(maps.Keys(card.MinorDigits)) {
		digits = append(digits, []any{code, card.MinorDigits[code]})
	}
	text := jsonvalue.Object{
		"name": a.def.Name, "description": a.def.Description, "args": a.Schema(),
		"facts": facts, "once_per": a.def.OncePer, "one_at_a_time": a.def.OneAtATime, "budgets": budgets, "rules": rules,
		"title": card.Title, "fields": pairs(card.Fields), "links": pairs(card.Links), "tables": tables, "result": card.Result,
		"run": a.def.Run, "select": a.def.Select, "minor_digits": digits, "diffs": diffs, "alone": a.def.Alone, "columns": columns,
	}
	text["label"], text["accepts"], text["returns_to"] = a.def.Label, sortedList(a.def.Accepts), a.def.Returns.To
	text["trusted"], text["all_trusted"] = sortedList(a.def.Returns.Trusted), a.def.Returns.AllTrusted
	if a.def.Undo != nil {
		text["undo"] = a.def.Undo.text()
	}
	a.Text = jsonvalue.Canonical(compact(text))
	sum := sha256.Sum256(a.Text)
	a.Version = hex.EncodeToString(sum[:16])
}

func (r rule) text() jsonvalue.Object {
	text := jsonvalue.Object{"when": r.When, "allow": r.Allow, "deny": r.Deny}
	if !r.needsApproval() {
		return compact(text)
	}
	var reminders []any
	for _, after := range r.Remind {
		reminders = append(reminders, after.String())
	}
	text["approve"], text["expires"], text["reason"], text["remind"] = r.Approve, r.Expires.String(), r.NeedsReason, reminders
	if r.SignIn > 0 {
		text["sign_in"] = r.SignIn.String()
	}
	if r.Reach.Direct || r.Reach.Quiet || len(r.Reach.Channels) > 0 {
		text["send_to"] = r.Reach
	}
	if len(r.EscalateTo) > 0 {
		text["escalate"] = jsonvalue.Object{"after": r.EscalateAfter.String(), "to": r.EscalateTo}
	}
	if g := r.Grant; g != nil {
		text["grant"] = jsonvalue.Object{"resource": g.Resource, "for": g.For.String(), "times": g.Times}
	}
	if w := r.Window; w != nil {
		text["window"] = jsonvalue.Object{"cron": w.Cron, "zone": w.Zone, "for": w.For.String()}
	}
	return compact(text)
}

func sortedList(names []string) (list []any) {
	for _, name := range slices.Sorted(slices.Values(names)) {
		list = append(list, name)
	}
	return list
}

func pairs(fields []FieldText) (list []any) {
	for _, f := range fields {
		list = append(list, []string{f.Label, f.Template})
	}
	return list
}

func compact(fields jsonvalue.Object) jsonvalue.Object {
	for name, value := range fields {
		if list, isList := value.([]any); isList && len(list) == 0 || value == "" || value == false {
			delete(fields, name)
		}
	}
	return fields
}
