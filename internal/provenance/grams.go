package provenance

import (
	"strings"
	"unicode"
)

// A gram is a run of letters and digits in lower case, or two such runs that follow each other.
// So Evil@example.com is found in "mailto:evil@example.com?subject=x", and in "evil (@) example.com".

// gramsChecked is how many grams stand for a long value.
const gramsChecked = 12

// gramsIn returns all the grams of a text that the agent was given.
func gramsIn(text string) []string {
	all := runs(text)
	return append(pairs(all), all...)
}

// gramsOf returns grams that a text must have if it holds value.
func gramsOf(value string) []string {
	all := runs(value)
	if len(all) > 1 {
		all = pairs(all)
	}
	if len(all) <= gramsChecked {
		return all
	}
	some := make([]string, gramsChecked)
	for i := range some {
		some[i] = all[i*(len(all)-1)/(gramsChecked-1)]
	}
	return some
}

func pairs(runs []string) (pairs []string) {
	for i := 1; i < len(runs); i++ {
		pairs = append(pairs, runs[i-1]+" "+runs[i])
	}
	return pairs
}

// unspaced scripts put no blank between words, so each of their letters is a run.
var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

func runs(text string) []string {
	var spaced strings.Builder
	for _, r := range text {
		switch {
		case r > unicode.MaxLatin1 && unicode.In(r, unspaced...):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.IsLetter(r), unicode.IsNumber(r), unicode.IsMark(r):
			spaced.WriteRune(unicode.ToLower(r))
		case !unicode.Is(unicode.Cf, r): // an invisible character parts nothing for a model
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}
