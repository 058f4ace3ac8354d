package card

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// fillShown fills the title or a field, and notes in in.shown the values that a reader
// can get back from it exactly. Only those may be left out of the card's lists.
func (in *filling) fillShown(t template) ([]Span, error) {
	in.sources = nil
	spans, err := in.fill(t)
	if err != nil {
		return nil, err
	}
	for i, path := range in.sources {
		// A longer path names a part of a column, and could be mistaken for a column with a dot.
		if path == nil || len(path) > 3 {
			continue
		}
		if in.title && in.standsApartInTitle(spans, i) || !in.title && !in.touchesValue(i) {
			in.shown[strings.Join(path, ".")] = true
		}
	}
	return spans, nil
}

// touchesValue reports whether span i runs into another value, as 1 and 23 do in 123.
func (in *filling) touchesValue(i int) bool {
	return i > 0 && in.sources[i-1] != nil || i+1 < len(in.sources) && in.sources[i+1] != nil
}

// standsApartInTitle is stricter, because a title has no marks around a value and
// squeezes its blanks. So blanks must divide it from other values, and no letter or digit may touch it.
func (in *filling) standsApartInTitle(spans []Span, i int) bool {
	text := spans[i].Text
	if text == "" || text != strings.Join(strings.Fields(text), " ") {
		return false
	}
	for _, step := range []int{-1, 1} {
		between := ""
		for j := i + step; j >= 0 && j < len(spans); j += step {
			if in.sources[j] != nil {
				if !strings.ContainsFunc(between, unicode.IsSpace) {
					return false
				}
				break
			}
			runes := []rune(spans[j].Text)
			if step < 0 {
				slices.Reverse(runes)
			}
			between += string(runes)
		}
		if next, _ := utf8.DecodeRuneInString(between); unicode.IsLetter(next) || unicode.IsDigit(next) {
			return false
		}
	}
	return true
}
