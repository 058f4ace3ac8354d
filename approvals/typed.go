package approvals

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/countersign-dev/countersign/store"
)

// The words after the ID of a typed decision are its reason. This file finds those that
// were meant as something else: a change to the request, or a second request.

// maxTypedIDs bounds the look-ups for one reason.
const maxTypedIDs = 20

var (
	// An assignment is name=value at the start of a word, so an address with a query is none.
	assignment = regexp.MustCompile(`(?:^|[\s,;(])-*[\pL_][\pL\d_.]*\s*=`)
	// An otherAmount is all but nothing more than an amount, or sets a condition that has one.
	otherAmount = regexp.MustCompile(`(?i)^(?:(?:but|only|just|for|with|at|up|to|make|it)\s+)*\p{Sc}?\d[\d.,]*\s*(?:\p{Sc}|cents|dollars|euros|usd|eur|gbp)?(?:\s+(?:only|instead|max))?[.!]?$` +
		`|^(?:but|except)\b.*\d|^(?:only|just|for)\s+\p{Sc}\d|\bbut only\b|\d\S*\s+instead\b`)
	// someItems picks among the items of a plan, which an approval cannot do.
	someItems = regexp.MustCompile(`(?i)^(?:and\b|[\d\s,.#–-])+$|\b(?:items?|steps?|except|without|but|not|only|just|skip|leave out)[\s:]+(?:for\s+)?#?\d`)
	idShape   = regexp.MustCompile(`(?i)^[0-9A-HJKMNP-TV-Z]{6,26}$`)
)

const wholeID = 26 // characters

// typedMistake says why the words after a typed approval are no reason, or returns "".
func (r record) typedMistake(tx *store.Tx, d Decision) string {
	switch {
	case !d.Typed || !d.Choice.Approves():
		return ""
	case r.namesAnother(tx, d.Reason): // first, since the end of an ID can be all digits, like an amount
		return fmt.Sprintf("Nothing was approved, because you named more than one request. Send one at a time, starting with: %s %s", d.Choice, r.ID)
	case r.readsAsChange(d.Reason):
		change := "To offer other values: suggest " + r.ID + " name=value."
		if r.isPlan() {
			change = "To take items out: leave out " + r.ID + " and their numbers."
		}
		return fmt.Sprintf("Nothing was approved, because the words after the ID look like a change. A request can only be approved as its card shows it. "+
			"%s To approve it as it is: %s %s", change, d.Choice, r.ID)
	}
	return ""
}

// typedRemark is for someone whose typed no has counted for r alone.
func (r record) typedRemark(tx *store.Tx, d Decision) string {
	if d.Typed && d.Choice.Stops() && r.namesAnother(tx, d.Reason) {
		return fmt.Sprintf(" It counts for that request only. If you meant the other one too, send %s with its ID.", d.Choice)
	}
	return ""
}

func (r record) readsAsChange(reason string) bool {
	if r.isPlan() && someItems.MatchString(reason) {
		return true
	}
	if assignment.MatchString(reason) || otherAmount.MatchString(strings.TrimSpace(reason)) {
		return true
	}
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(r.Arguments, &arguments) // they were checked at the proposal
	words := strings.Fields(reason)
	for i, word := range words[:max(len(words)-1, 0)] {
		label, colon := strings.CutSuffix(word, ":")
		for name := range arguments {
			if strings.EqualFold(name, label) && (colon || len(words) == 2 || unicode.IsDigit(rune(words[i+1][0]))) {
				return true
			}
		}
	}
	return false
}

// namesAnother reports whether reason opens with another request's ID, or has that of one
// which is still open. A settled request further on is a reference, as in "same as ID".
func (r record) namesAnother(tx *store.Tx, reason string) bool {
	words := strings.FieldsFunc(reason, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	words = slices.DeleteFunc(words, func(word string) bool { return strings.EqualFold(word, "and") })
	looked := 0
	for i, word := range words {
		if !idShape.MatchString(word) || looked == maxTypedIDs {
			continue
		}
		looked++
		switch other, missing := find(tx, word); {
		case missing != "":
			if i == 0 && (len(word) == wholeID || missing == AmbiguousID) {
				return true
			}
		case other.ID != r.ID && (i == 0 || !other.State.Settled() || other.Grant.live()):
			return true
		}
	}
	return false
}
