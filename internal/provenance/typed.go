package provenance

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/internal/spell"
)

// This file says what counts as typed. A value must begin and end where a word does. Only these
// may stand between it and the blanks around it: brackets and quotation marks, one mark that ends
// a clause, chat formatting, and the NAME= of a command.

const (
	// maxLayers and maxPlaces keep a message that is full of marks or repeats quick to read.
	maxLayers = 8
	maxPlaces = 100

	clauseEnds = ".,;:!?…。、，！？"
	// gap stands where something was cut out of a message. No value is found across it.
	gap = "\x00"
)

var (
	brackets = [][2]string{
		{"(", ")"}, {"[", "]"}, {"{", "}"}, {"<", ">"}, {"«", "»"}, {"「", "」"},
		{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"„", "“"}, {"‘", "’"}, {"`", "`"},
	}
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	quote      = regexp.MustCompile(`(?m)^[ \t]*(>>>(?s:.*)|>.*)`)
	// struckOut takes whole words, so that what is left of one cannot stand as a value. The ~ of
	// ~/file closes nothing.
	struckOut = regexp.MustCompile(`\S*\B~[^~\n]*([^~\s]~[^/\s]\S*|[^~]~(\s|$))`)
	// wordWithGap takes the whole word, so that what is left of it cannot stand as a value.
	wordWithGap = regexp.MustCompile(` ?\S*\x00\S* ?`)
)

// ownWords splits a message into what its sender typed and what they quoted. What they struck out
// or were not shown is neither.
func ownWords(text string, unseen []string) (own, quoted []string) {
	quoted, text = quote.FindAllString(text, -1), quote.ReplaceAllString(text, " "+gap+" ")
	text = struckOut.ReplaceAllString(blankOut(text, unseen), " "+gap+" ")
	return wordWithGap.Split(text, -1), quoted
}

// blankOut looks for each part in the text as it came, since one may be the start of another.
func blankOut(text string, parts []string) string {
	blanked := []byte(text)
	for _, part := range parts {
		at := 0
		for between := range strings.SplitAfterSeq(text, part) {
			if at += len(between); strings.HasSuffix(between, part) {
				clear(blanked[at-len(part) : at]) // to gaps
			}
		}
	}
	return string(blanked)
}

// forms returns text as it came, and as it was shown.
func forms(text string) []string { return slices.Compact([]string{text, spell.Unformat(text)}) }

// typedWords returns each value without a blank that stands whole in text.
func typedWords(text string) (words []string) {
	for _, form := range forms(text) {
		for word := range strings.FieldsSeq(form) {
			words = append(words, readings(word)...)
		}
	}
	return words
}

// standsWhole reports whether value stands in text as one of the spellings that are wanted.
func standsWhole(text, value string, wanted []string) bool {
	for _, form := range forms(text) {
		for from, places := 0, 0; places < maxPlaces; places++ {
			i := strings.Index(form[from:], value)
			if i < 0 {
				break
			}
			before, after := form[:from+i], form[from+i+len(value):]
			words := form[len(strings.TrimRightFunc(before, inWord)) : len(form)-len(strings.TrimLeftFunc(after, inWord))]
			if slices.ContainsFunc(readings(words), func(reading string) bool { return slices.Contains(wanted, reading) }) {
				return true
			}
			from += i + 1
		}
	}
	return false
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

// readings returns text, and what is left as each layer around it is taken off.
func readings(text string) (all []string) {
	var name string
	for range maxLayers {
		if text == "" {
			break
		}
		// bounce=bob@example.com is an address too, so that is bob's only for an argument named bounce.
		if strings.Contains(text, "@") {
			all = append(all, name+text)
		} else {
			all = append(all, text)
		}
		if text[0] == '[' || text[0] == '{' {
			all = append(all, valuesInJSON(text)...)
		}
		inner := peel(text)
		if prefix := assignment.FindString(inner); inner == text && name == "" {
			name, inner = prefix, text[len(prefix):]
		}
		if inner == text {
			break
		}
		text = inner
	}
	return all
}

// peel takes off one layer of punctuation, if there is one.
func peel(text string) string {
	last, size := utf8.DecodeLastRuneInString(text)
	if rest := text[:len(text)-size]; strings.ContainsRune(clauseEnds, last) && !strings.HasSuffix(rest, ".") { // build/.. is not build/
		return rest
	}
	for _, pair := range brackets {
		rest, opens := strings.CutPrefix(text, pair[0])
		inner, closes := strings.CutSuffix(rest, pair[1])
		// The other one of the pair may be with another word. In f(x) it is not.
		if opens && closes || opens && !strings.Contains(inner, pair[1]) || closes && !strings.Contains(inner, pair[0]) {
			return inner
		}
	}
	return text
}

// valuesInJSON returns the strings and numbers of a list or an object that was typed.
func valuesInJSON(text string) (found []string) {
	if !jsontext.Value(text).IsValid() {
		return nil
	}
	for decoder := jsontext.NewDecoder(strings.NewReader(text)); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return found
		} else if !strings.ContainsRune("[]{}", rune(token.Kind())) {
			found = append(found, token.String())
		}
	}
}
