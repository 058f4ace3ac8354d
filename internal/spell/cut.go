package spell

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Cut divides text so that head is at most limit UTF-16 units. It prefers the end of a
// line, then of a word, and divides no character, spelled out or composed.
func Cut(text string, limit int) (head, tail string) {
	var anywhere, afterWord, afterLine, used int
	var before rune
	spelling := false
	for i, r := range text {
		if !spelling && before != joiner && r != joiner && !unicode.IsMark(r) {
			anywhere = i
			if before == '\n' {
				afterLine = i
			} else if before == ' ' && r != ' ' {
				afterWord = i
			}
		}
		if used += utf16.RuneLen(r); used > limit {
			for _, at := range []int{afterLine, afterWord, anywhere} {
				if at > i/2 {
					return text[:at], text[at:]
				}
			}
			if spelling && utf8.RuneCountInString(text[anywhere:i]) < longestSpelling {
				i = anywhere
			}
			return text[:i], text[i:]
		}
		spelling, before = r == opening || spelling && r != closing, r
	}
	return text, ""
}

// CutWord divides text after its first word, and trims both parts.
func CutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}
