package typed

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/store"
)

// Usage says what follows the verb of each choice that takes more than a reason. The reason
// then comes after "because", so that no item or value can be taken for part of it and dropped.
var Usage = map[approvals.Choice]string{
	approvals.LeaveOut: "ID 2, 5-7 [because reason]",
	approvals.Suggest:  "ID name=value ... [because reason]",
	approvals.Accept:   "ID [because reason]",
	approvals.Undo:     "ID [because reason]",
}

// Verb is a choice as people type it.
func Verb(choice approvals.Choice) string { return strings.ReplaceAll(string(choice), "_", " ") }

// LeaveOutPattern matches the ways to write the one verb that has two words.
const LeaveOutPattern = `leave[\s\x{a0}_-]?out`

var leaveOut = regexp.MustCompile(`(?i)^` + LeaveOutPattern + `\b`)

// CutVerb takes the first word off text, or the two of "leave out".
func CutVerb(text string) (verb, rest string) {
	if found := leaveOut.FindString(text); found != "" {
		return Verb(approvals.LeaveOut), strings.TrimSpace(text[len(found):])
	}
	return spell.CutWord(text)
}

// CutChoice is [CutVerb] for a verb that may name a choice.
func CutChoice(text string) (choice approvals.Choice, rest string) {
	verb, rest := CutVerb(text)
	return approvals.Choice(strings.ReplaceAll(strings.ToLower(verb), " ", "_")), rest
}

// A Decision was typed on one line.
type Decision struct {
	approvals.Decision
	// problem is set if the words after the ID could not be read. The decision is then a draft.
	problem string
}

// Read takes the items or the values out of d.Reason, which is all that followed the ID.
func Read(ctx context.Context, s *store.Store, requests *approvals.Service, d approvals.Decision) (Decision, error) {
	var r approvals.Request
	if d.Choice == approvals.Suggest {
		if err := s.View(ctx, func(tx *store.Tx) error { r, _ = approvals.Lookup(tx, d.Request); return nil }); err != nil {
			return Decision{}, err
		}
	}
	return read(d, Fields(r, requests.Actions())), nil
}

func read(d approvals.Decision, fields []Field) Decision {
	var err error
	d.Typed = true
	switch words := d.Reason; d.Choice {
	case approvals.LeaveOut:
		words, d.Reason = cutReason(words)
		d.Items = strings.Trim(itemFillers.ReplaceAllString(words, " "), " .")
	case approvals.Suggest:
		d.Arguments, d.Reason, err = readAssignments(fields, words)
	case approvals.Accept, approvals.Undo:
		if words, d.Reason = cutReason(words); words != "" {
			err = errors.New("it applies to the whole request, and takes no items or values")
		}
	}
	if err == nil {
		return Decision{Decision: d}
	}
	d.Draft = true
	return Decision{d, fmt.Sprintf("Nothing was done: %v. Write the command like this: %s %s", err, Verb(d.Choice), Usage[d.Choice])}
}

// Decide is [approvals.Service.Decide]. Only someone who could make the choice hears what was wrong with its words.
func (d Decision) Decide(tx *store.Tx, requests *approvals.Service) approvals.Ruling {
	ruling := requests.Decide(tx, d.Decision)
	if ruling.Refusal == "" && d.problem != "" {
		return approvals.Ruling{Refusal: approvals.BadValues, Message: d.problem}
	}
	return ruling
}

var (
	because     = regexp.MustCompile(`(?is)(?:^|[\s,])because\b[\s:]*(.*)$`)
	itemFillers = regexp.MustCompile(`(?i)\b(?:items?|and)\b|#`)
	// Phones put in curly quotes.
	assignment = regexp.MustCompile(`^([\pL_][\pL\d_.-]*)\s*=(?:\s*"((?:[^"\\]|\\.)*)"|\s*“([^”]*)”|(\S*))`)
	unescape   = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

func cutReason(words string) (before, reason string) {
	if at := because.FindStringSubmatchIndex(words); at != nil {
		return strings.TrimSpace(words[:at[0]]), words[at[2]:at[3]]
	}
	return strings.TrimSpace(words), ""
}

func readAssignments(fields []Field, words string) (arguments, reason string, err error) {
	changed := changes{}
	for {
		words = strings.TrimLeft(strings.TrimSpace(words), ", ")
		match := assignment.FindStringSubmatch(words)
		if match == nil {
			break
		}
		name := match[1]
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
		switch {
		case i < 0:
			return "", "", fmt.Errorf("there is no argument %.60q, only %s", name, namesOf(fields))
		case changed[name] != nil:
			return "", "", fmt.Errorf("%s is given twice", name)
		}
		if changed[name], words, err = fields[i].cutValue(words, match); err != nil {
			return "", "", fmt.Errorf("%s does not fit: %w", name, err)
		}
	}
	rest, reason := cutReason(words)
	switch {
	case len(changed) == 0:
		return "", "", fmt.Errorf("say what to change, among %s", namesOf(fields))
	case rest != "":
		return "", "", fmt.Errorf("%.40q is no name=value, and a value with spaces needs quotes", spell.Line(rest))
	}
	return changed.String(), reason, nil
}

// cutValue reads the value of the assignment that words begin with. No value at all takes the argument out.
func (f Field) cutValue(words string, match []string) (value json.RawMessage, rest string, err error) {
	rest = words[len(match[0]):]
	text := cmp.Or(unescape.Replace(match[2]), match[3], strings.TrimSuffix(match[4], ","))
	switch {
	case strings.HasSuffix(match[0], "=") && match[4] == "":
		value, err = f.remove()
		return value, rest, err
	case strings.HasPrefix(match[4], `"`), strings.HasPrefix(match[4], "“"):
		return nil, "", errors.New("its quote is not closed")
	case f.Kind == JSON: // which may have spaces in it
		_, words, _ = strings.Cut(words, "=")
		decoder := json.NewDecoder(strings.NewReader(words))
		if decoder.Decode(&value) == nil {
			return value, words[decoder.InputOffset():], nil
		}
	case f.Kind == Money: // its name may speak of cents, and the card of dollars
		if err := f.Unit.doubt(text); err != nil {
			return nil, "", err
		}
	}
	value, err = f.parse(text)
	return value, rest, err
}

func namesOf(fields []Field) string {
	var names []string
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
