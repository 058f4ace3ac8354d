package sqlaction

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

type kind int

const (
	blank       kind = iota // white space or a comment
	word                    // a keyword, a bare name or a number
	quoted                  // a string or a quoted name
	placeholder             // :name
	symbol
)

type token struct {
	kind kind
	text string
}

// A dialect is as much of a database's grammar as it takes to find placeholders.
type dialect struct {
	// next reads the token that a non-empty text starts with.
	next func(text string) (token, error)
	// marker precedes the number of a bound parameter.
	marker string
	// reads and writes are the words that a statement may begin with. Whatever could
	// end the transaction or alter the connection is left out.
	reads, writes []string
	// probe is a query that fails unless the database is readable.
	probe string
	// explain turns a statement into a query for its plan.
	explain string
	// changedRows counts rows written so far, by statements, triggers and cascades.
	changedRows string
}

// lex splits text into tokens that, joined, are text again.
func (d *dialect) lex(text string) ([]token, error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it contains a NUL character; remove it")
	}
	var tokens []token
	for text != "" {
		t, err := d.next(text)
		if err != nil {
			return nil, err
		}
		tokens, text = append(tokens, t), text[len(t.text):]
	}
	return tokens, nil
}

// A rule recognises one kind of token, or one mistake.
type rule struct {
	pattern *regexp.Regexp
	kind    kind
	mistake string // a format for the text that matched
}

func accept(k kind, pattern string) rule {
	return rule{pattern: regexp.MustCompile(`^(?s:` + pattern + `)`), kind: k}
}

func refuse(pattern, mistake string) rule {
	r := accept(symbol, pattern)
	r.mistake = mistake
	return r
}

// match applies the first rule that fits. Any other byte is a symbol.
func match(rules []rule, text string) (token, error) {
	for _, r := range rules {
		switch found := r.pattern.FindString(text); {
		case found == "":
		case r.mistake != "":
			return token{}, fmt.Errorf(r.mistake, found)
		default:
			return token{r.kind, found}, nil
		}
	}
	return token{symbol, text[:1]}, nil
}

// Both databases take every character beyond ASCII for a letter.
const (
	letter   = `[A-Za-z_[:^ascii:]]`
	nameRest = `[\w$[:^ascii:]]*`

	// :name, or :facts.name.field
	placeholderName = `:facts(?:\.\w+)+|:` + letter + nameRest

	unclosed = "%s is opened and never closed; close it"
	foreign  = "%s is not a placeholder here; write :name, with the name of an argument"
)

var sqliteRules = []rule{
	accept(blank, `\s+|--[^\n]*|/\*.*?\*/`),
	accept(quoted, `'[^']*'|"[^"]*"|\[[^\]]*\]|`+"`[^`]*`"), // a doubled quote reads as two tokens
	accept(word, `(?:\d|`+letter+`)`+nameRest),
	accept(placeholder, placeholderName),
	refuse(`/\*|['"\[`+"`]", unclosed),
	refuse(`::`, "SQLite has no %s cast; write CAST(value AS type)"),
	refuse(`[?:@$#]`+nameRest, foreign),
}

func nextSQLite(text string) (token, error) { return match(sqliteRules, text) }

const (
	escapedString = `'(?:[^'\\]|\\.|'')*'`
	// A string goes on, with the same escapes, after a gap that holds a line break.
	stringGap = `[ \t\f\v]*(?:--[^\n\r]*)?[\n\r](?:[\s\v]|--[^\n\r]*[\n\r])*`
)

var postgresRules = []rule{
	accept(blank, `[\s\v]+|--[^\n\r]*`),
	accept(quoted, `[eE]`+escapedString+`(?:`+stringGap+escapedString+`)*|'[^']*'|"[^"]*"`),
	refuse(`[eE]?'|"`, unclosed),
	accept(word, `(?:\d|`+letter+`)`+nameRest),
	accept(placeholder, placeholderName),
	accept(symbol, `::|<@|@[@?]|\?[|&#]`),
	refuse(`\?`, foreign+" (for the jsonb operator, call jsonb_exists)"),
	refuse(`\$`+nameRest+`|@`+letter+nameRest, foreign),
}

var dollarQuote = regexp.MustCompile(`^\$(?:` + letter + `[\w[:^ascii:]]*)?\$`)

// nextPostgres first reads the two tokens that no regular expression can.
func nextPostgres(text string) (token, error) {
	if strings.HasPrefix(text, "/*") {
		return nestedComment(text)
	}
	if tag := dollarQuote.FindString(text); tag != "" {
		body, _, closed := strings.Cut(text[len(tag):], tag)
		if !closed {
			return token{}, fmt.Errorf(unclosed, tag)
		}
		return token{quoted, tag + body + tag}, nil
	}
	return match(postgresRules, text)
}

func nestedComment(text string) (token, error) {
	for i, depth := 0, 0; i+1 < len(text); {
		switch text[i : i+2] {
		case "/*":
			i, depth = i+2, depth+1
		case "*/":
			if i, depth = i+2, depth-1; depth == 0 {
				return token{blank, text[:i]}, nil
			}
		default:
			i++
		}
	}
	return token{}, fmt.Errorf(unclosed, "/*")
}
