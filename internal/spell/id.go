package spell

import (
	"strings"
	"unicode"
)

// ID takes off a request's ID what may come with it when it is copied: the ellipsis of a short
// one, the marks of its formatting, and the punctuation around it.
func ID(word string) string { return strings.Trim(word, "…`*_()“”\"',:;.!") }

// CutID takes an [ID] off the front of text. A comma ends it as a blank does.
func CutID(text string) (id, rest string) {
	if end := strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == ',' }); end >= 0 {
		return ID(text[:end]), strings.TrimSpace(strings.TrimPrefix(text[end:], ","))
	}
	return ID(text), ""
}
