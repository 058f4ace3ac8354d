package approvals

import (
	"slices"
	"strings"
	"unicode"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// This file notes all that a request tells its agent, besides the server's and the admin's own words.

// noteUntrusted leaves out the thread of an outside agent, which counts as untrusted anyway.
func (r record) noteUntrusted(tx *store.Tx, from string, texts ...string) {
	if r.Outside == "" {
		provenance.NoteUntrusted(tx, r.Thread, from, filter(texts, func(text string) bool { return text != "" })...)
	}
}

// noteRefusal is for a proposal whose facts were read, or tried.
func (r record) noteRefusal(tx *store.Tx, verdict Verdict) {
	switch {
	case verdict == VerdictInvalid, verdict == VerdictError: // the reason may quote a back end or a fact
		r.noteUntrusted(tx, "an error from "+r.Action, r.Reason)
	case r.assessed.Limit == limitOncePer && !r.argumentTexts()[fold(r.OnceKey)]:
		r.noteUntrusted(tx, "the facts of "+r.Action, r.OnceKey)
	}
}

// ownReasons are the causes that bring words of their own, but none from a back end or a fact.
var ownReasons = []cause{actionChanged, approvalLost, cardNotShown, itemStopped, targetHasOnceKey}

// noteOutcome is called as r is settled. usual is the reason that the table of moves gives.
func (p *Policy) noteOutcome(tx *store.Tx, r record, usual string) {
	action, _ := p.current(tx, r) // if it runs something else by now, its returns.trusted is not about this result
	byRule := action != nil && slices.ContainsFunc(action.def.Rules, func(rule Rule) bool { return rule.Deny == r.Reason })
	if r.Reason != usual && !byRule && !slices.Contains(ownReasons, r.Cause) && !r.isPlan() { // a plan's reason is one of its steps'
		r.noteUntrusted(tx, "an error from "+r.Action, r.Reason)
	}
	if r.Closing != nil {
		words := []string{r.Closing.Reason}
		if r.Suggestion != nil {
			words = append(words, newTexts(r.Suggestion.Changes)...)
		}
		r.noteUntrusted(tx, "a comment by "+r.Closing.Person, words...)
	}
	if r.UndoOf != "" { // the agent is told no more of an undo
		return
	}
	facts := newTexts(r.Changes)
	for _, c := range r.Changes {
		facts = append(facts, c.Name, c.Old.Text)
	}
	r.noteUntrusted(tx, "the facts of "+r.Action, facts...)
	if r.Result != nil && r.Outside == "" {
		r.noteResult(tx, action)
	}
}

func newTexts(changes []Change) []string {
	return mapSlice(changes, func(c Change) string { return c.New.Text })
}

func (r record) noteResult(tx *store.Tx, action *Action) {
	var parts resultParts
	var trusted [][]string
	if action != nil {
		trusted = action.def.Returns.trustedPaths()
	}
	if result, err := jsonvalue.Parse(r.Result, 0); err != nil {
		parts.untrusted = []string{string(r.Result)}
	} else if r.Remote {
		parts.add(result, trusted)
	} else {
		parts.add(unwrap(result, trusted))
	}
	// Otherwise an agent could make any value trusted, by passing it to an action that repeats it.
	echoes := r.argumentTexts()
	provenance.NoteTrusted(tx, r.Thread, filter(parts.trusted, func(value string) bool { return value != "" && !echoes[fold(value)] }))
	r.noteUntrusted(tx, "the text of "+r.Action, parts.untrusted...)
}

// argumentTexts returns the keys and values of r's arguments, and the words in them, as [fold] gives them.
func (r record) argumentTexts() map[string]bool {
	texts := map[string]bool{}
	note := func(text string) bool {
		texts[fold(text)] = true
		for word := range strings.FieldsFuncSeq(text, partsWords) { // as a back end might take Eve <eve@example.com> apart
			texts[fold(word)] = true
		}
		return true
	}
	args, _ := jsonvalue.ParseObject(r.Arguments) // they were checked as they were written
	for _, value := range args {
		jsonvalue.Walk(value, note, func(scalar any) bool { return note(jsonvalue.Display(scalar)) })
	}
	return texts
}

func partsWords(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;<>()"`, r) }

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// trustedPaths has an empty path if the whole result is trusted.
func (r Returns) trustedPaths() [][]string {
	if r.AllTrusted {
		return [][]string{nil}
	}
	return mapSlice(r.Trusted, func(field string) []string { return strings.Split(field, ".") })
}

// unwrap takes off what the SQL back end puts around a result, since that is nobody's text. So a
// column is trusted by its own name, or as rows.NAME.
func unwrap(result any, trusted [][]string) (any, [][]string) {
	fields, _ := result.(jsonvalue.Object)
	counts, isWrite := fields["rows_affected"].([]any)
	_, isQuery := fields["truncated"].(bool)
	switch rows, hasRows := fields["rows"]; {
	case isWrite && len(fields) == 1 && !slices.ContainsFunc(counts, func(n any) bool { _, isCount := n.(int64); return !isCount }):
		return nil, nil
	case hasRows && (len(fields) == 1 || isQuery && len(fields) == 2):
		return rows, slices.Concat(trusted, pathsBelow(trusted, "rows"))
	}
	return result, trusted
}

// resultParts are the texts of a result.
type resultParts struct{ trusted, untrusted []string }

// add takes a value and the trusted paths that lead on from it. A path passes through lists.
func (p *resultParts) add(value any, trusted [][]string) {
	if slices.ContainsFunc(trusted, func(path []string) bool { return len(path) == 0 }) {
		jsonvalue.Walk(value, func(string) bool { return true }, func(scalar any) bool {
			p.trusted = append(p.trusted, jsonvalue.Display(scalar))
			return true
		})
		return
	}
	switch v := value.(type) {
	case nil:
	case []any:
		for _, item := range v {
			p.add(item, trusted)
		}
	case jsonvalue.Object:
		for key, field := range v {
			below := pathsBelow(trusted, key)
			if len(below) == 0 { // whoever wrote the value may have chosen its key
				p.untrusted = append(p.untrusted, key)
			}
			p.add(field, below)
		}
	default:
		p.untrusted = append(p.untrusted, jsonvalue.Display(value))
	}
}

func pathsBelow(paths [][]string, key string) (below [][]string) {
	for _, path := range paths {
		if len(path) > 0 && path[0] == key {
			below = append(below, path[1:])
		}
	}
	return below
}
