package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// fill words one blank of a sentence.
func (r Record) fill(blank string) Phrase {
	action := r.Text("action")
	switch blank {
	case "server":
		return Phrase{words("Countersign")}
	case "slack":
		return Phrase{words("Slack")}
	case "operator":
		return Phrase{words("An operator")}
	case "actor":
		return r.actor()
	case "visitor":
		if who := cmp.Or(r.Text("email"), r.Text("account")); who != "" {
			return Phrase{value(who)}
		}
		return Phrase{words("An unidentified visitor")}
	case "agent":
		if name := r.Text("agent"); name != "" {
			return Phrase{words("The outside agent "), value(name)}
		}
		return Phrase{words("The agent")}
	case "proposer":
		if prompt := r.prompt(); prompt.Person != "" {
			return Phrase{value(prompt.Person)}
		}
		return r.fill("agent")
	case "proposal":
		return r.proposal()
	case "purpose":
		return r.purpose()
	case "items":
		return r.itemsLeftOut()
	case "actions":
		if action == "" {
			return Phrase{words("all actions")}
		}
		return Phrase{value(action)}
	case "request":
		return r.request()
	}
	if text := r.Text(blank); text != "" {
		return Phrase{value(text)}
	}
	return Phrase{words("someone unknown")}
}

func (r Record) request() Phrase {
	id, action := r.Text("request"), r.Text("action")
	switch {
	case id == "":
		return Phrase{words("a request")}
	case action == "":
		return Phrase{words("request "), value(id)}
	case r.isPlan():
		return Phrase{words("the plan "), value(id)}
	}
	request := Phrase{words("the "), value(action), words(" request "), value(id)}
	if plan := r.Text("plan"); plan != "" {
		return slices.Concat(request, Phrase{words(" (step " + r.Text("step") + " of the plan "), value(plan), words(")")})
	}
	return request
}

// proposal names what was refused, and so never got an ID.
func (r Record) proposal() Phrase {
	if r.isPlan() {
		return Phrase{words("a plan")}
	}
	if step := r.Text("step"); step != "" {
		return append(r.fill("action"), words(" as step "+step+" of a plan"))
	}
	return r.fill("action")
}

// purpose is empty for a proposal of an agent's.
func (r Record) purpose() Phrase {
	switch prompt := r.prompt(); prompt.Choice {
	case approvals.Accept:
		return Phrase{words(" in place of request "), value(prompt.Request)}
	case approvals.Undo:
		return Phrase{words(" to undo request "), value(prompt.Request)}
	}
	return nil
}

// itemsLeftOut is empty in the record of a step, which is left out whole.
func (r Record) itemsLeftOut() Phrase {
	numbers := strings.Trim(r.Text("left_out"), "[]")
	switch {
	case numbers == "":
		return nil
	case strings.Contains(numbers, ","):
		return Phrase{words("items "), value(strings.ReplaceAll(numbers, ",", ", ")), words(" of ")}
	}
	return Phrase{words("item "), value(numbers), words(" of ")}
}

// actor never falls back on the requesters: an outsider's attempt is not theirs.
func (r Record) actor() Phrase {
	person, account, email := r.Text("person"), r.Text("account"), r.Text("email")
	switch {
	case r.Text("route") == "host", r.Text("by") == "operator": // the person is then only the owner
		return r.fill("operator")
	case person != "":
		return Phrase{value(person)}
	case email != "":
		return Phrase{value(email)}
	case account != "":
		return Phrase{words("The unknown account "), value(account)}
	}
	return r.fill("server")
}
