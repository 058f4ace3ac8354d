package sqlaction

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
)

// A statement is the operator's SQL with its placeholders numbered. Its parentheses
// balance and it ends in neither a semicolon nor a comment, so it can be nested.
type statement struct {
	text  string
	names []string // of the arguments, by number
}

func (d *dialect) parseRead(text string, args []string) (statement, error) {
	tokens, err := d.single(text, d.reads)
	if err != nil {
		return statement{}, err
	}
	if locksRows(tokens) {
		return statement{}, errors.New("a query may not lock rows itself; remove its FOR clause, as a fact's rows are locked at the write")
	}
	return d.number(tokens, args)
}

func (d *dialect) parseWrite(text string, args []string) (statement, error) {
	tokens, err := d.single(text, d.writes)
	if err != nil {
		return statement{}, err
	}
	return d.number(tokens, args)
}

// single returns the tokens of the one statement in text, which begins with one of verbs.
func (d *dialect) single(text string, verbs []string) ([]token, error) {
	tokens, err := d.lex(text)
	if err != nil {
		return nil, err
	}
	for len(tokens) > 0 && (tokens[len(tokens)-1].kind == blank || tokens[len(tokens)-1].text == ";") {
		tokens = tokens[:len(tokens)-1]
	}
	first := slices.IndexFunc(tokens, func(t token) bool { return t.kind != blank && t.text != "(" })
	switch {
	case first < 0:
		return nil, errors.New("it is empty; write one SQL statement")
	case slices.Contains(tokens, token{symbol, ";"}):
		return nil, errors.New("it holds more than one statement; a query is one statement, and so is each entry of exec")
	case !slices.Contains(verbs, strings.ToUpper(tokens[first].text)):
		return nil, fmt.Errorf("%.40s is not allowed here, inside the server's own transaction; begin with one of %s", tokens[first].text, strings.Join(verbs, ", "))
	case !balanced(tokens):
		return nil, errors.New("its parentheses do not pair up; add or remove one")
	}
	return tokens, nil
}

func balanced(tokens []token) bool {
	depth := 0
	for _, t := range tokens {
		switch t.text {
		case "(":
			depth++
		case ")":
			if depth--; depth < 0 {
				return false
			}
		}
	}
	return depth == 0
}

func locksRows(tokens []token) bool {
	previous := ""
	for _, t := range tokens {
		if t.kind == blank {
			continue
		}
		text := strings.ToUpper(t.text)
		if previous == "FOR" && slices.Contains([]string{"UPDATE", "SHARE", "NO", "KEY"}, text) {
			return true
		}
		previous = text
	}
	return false
}

// number replaces each :name with the database's own marker.
func (d *dialect) number(tokens []token, args []string) (statement, error) {
	var s statement
	var text strings.Builder
	for _, t := range tokens {
		if t.kind != placeholder {
			text.WriteString(t.text)
			continue
		}
		name := t.text[1:]
		if backend.Scope(args).Check(name) != nil {
			return statement{}, fmt.Errorf("%s is not an argument; this action's args are: %s", t.text, cmp.Or(strings.Join(args, ", "), "none"))
		}
		if !slices.Contains(s.names, name) {
			s.names = append(s.names, name)
		}
		// The space keeps the marker from becoming part of a word before it.
		fmt.Fprintf(&text, " %s%d", d.marker, slices.Index(s.names, name)+1)
	}
	s.text = text.String()
	return s, nil
}

// A fromFact is a value that was read, and so may be tagged.
type fromFact struct{ value any }

// values returns those of s's parameters.
func (s statement) values(args approvals.Inputs) []any {
	values := make([]any, len(s.names))
	for i, name := range s.names {
		if values[i] = args.Get(name); strings.HasPrefix(name, "facts.") {
			values[i] = fromFact{values[i]}
		}
	}
	return values
}
