package commands

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// schema is as much of an action's JSON Schema as it takes to type a value. The
// server does the checking.
type schema struct {
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required"`
}

type property struct {
	Type json.RawMessage   `json:"type"` // a name or a list of them
	Enum []json.RawMessage `json:"enum"`

	// These only help to make up an example.
	Examples []json.RawMessage `json:"examples"`
	Const    json.RawMessage   `json:"const"`
	Pattern  string            `json:"pattern"`
	Format   string            `json:"format"`
	Minimum  json.Number       `json:"minimum"`
	Items    *property         `json:"items"`
}

func (p property) takes(kind string) bool { return strings.Contains(string(p.Type), `"`+kind+`"`) }

func schemaOf(a *approvals.Action) (s schema) {
	_ = json.Unmarshal(a.Schema(), &s) // a property of another form is left untyped
	return s
}

func (s schema) usage(action string) string {
	words := []string{action}
	for _, name := range s.Required {
		words = append(words, name+"=…")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if !slices.Contains(s.Required, name) {
			words = append(words, "["+name+"=…]")
		}
	}
	return "`" + strings.Join(words, " ") + "`"
}

// parse turns `name=value …` into a JSON object.
func (s schema) parse(text string) (string, error) {
	arguments := map[string]json.RawMessage{}
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		name, rest, found := strings.Cut(text, "=")
		if name = strings.TrimSpace(name); !found || name == "" || strings.ContainsFunc(name, unicode.IsSpace) {
			word, _ := spell.CutWord(text)
			return "", fmt.Errorf("%.40q is not name=value; a value with spaces needs quotes", word)
		}
		if _, twice := arguments[name]; twice {
			return "", fmt.Errorf("%.40s is given twice", name)
		}
		value, rest, err := cutValue(rest, unicode.IsSpace)
		if err == nil {
			err = s.Properties[name].checkWhole(value)
		}
		if err != nil {
			return "", fmt.Errorf("the value of %.40s %w", name, err)
		}
		arguments[name], text = s.Properties[name].encode(value), rest
	}
	data, err := json.Marshal(arguments)
	return string(data), err
}

var decimal = regexp.MustCompile(`^-?\d+\.\d+$`)

// checkWhole refuses 15.00 for an integer. JSON Schema would take it as 15, but
// whoever types that for an amount in cents means 1500.
func (p property) checkWhole(value string) error {
	if p.takes("integer") && !p.takes("number") && !p.takes("string") && decimal.MatchString(value) {
		return errors.New("must be a whole number, written without a point")
	}
	return nil
}

// encode keeps a value a string wherever the schema takes one, so that 007 or true
// stay as typed.
func (p property) encode(value string) json.RawMessage {
	quoted, _ := json.Marshal(value) // a string cannot fail
	isChoice := slices.ContainsFunc(p.Enum, func(choice json.RawMessage) bool { return string(choice) == string(quoted) })
	if isChoice || p.takes("string") || !json.Valid([]byte(value)) {
		return quoted
	}
	return json.RawMessage(value)
}

// closers maps an opening quote to those that can end it. Phones and Macs curl them.
var closers = map[rune]string{'"': `"`, '\'': `'`, '“': `”“"`, '”': `”`, '„': `“”`, '‘': `’'`}

// cutValue takes one value off the front of text, up to a character that ends it. Inside quotes
// a backslash escapes the closing quote or another backslash, and is otherwise itself.
func cutValue(text string, ends func(rune) bool) (value, rest string, err error) {
	opener, size := utf8.DecodeRuneInString(text)
	closing, quoted := closers[opener]
	if !quoted {
		if text == "" || ends(opener) {
			return "", "", errors.New(`is missing; write it right after the =, or "" for an empty one`)
		}
		if end := strings.IndexFunc(text, ends); end >= 0 {
			return text[:end], text[end:], nil
		}
		return text, "", nil
	}
	var b strings.Builder
	for text = text[size:]; text != ""; {
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		next, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\\' && strings.ContainsRune(closing+`\`, next):
			r, text = next, text[size:]
		case strings.ContainsRune(closing, r) && (text == "" || ends(next)):
			return b.String(), text, nil
		}
		b.WriteRune(r)
	}
	return "", "", errors.New("has no closing quote")
}
