package spell

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Unformat takes chat formatting off a typed command: code, bold, italics, and the marks of
// a quote or a list. A mark is kept inside code, inside a word, and inside a quoted value
// such as note="a *b*".
//
// A quote and a list count as formatting only if they cover the whole text. Beside other
// words they show what someone else said. Strikethrough stays: it shows what was taken back.
func Unformat(text string) string {
	text = strings.TrimSpace(cutLinePrefix(cutLinePrefix(text, ">"), "•"))
	for _, mark := range []string{"*", "_"} {
		if inner, found := cutAround(text, mark); found {
			return Unformat(inner)
		}
	}
	return strings.TrimSpace(removeMarks(text))
}

// CutStrikethrough returns what text says, if all of it is struck through.
func CutStrikethrough(text string) (inner string, found bool) { return cutAround(Unformat(text), "~") }

// cutAround takes mark off both ends of text, if the two make one span. A mention that was
// taken out can leave a blank beside a mark, as in "* stop*".
func cutAround(text, mark string) (inner string, found bool) {
	if len(text) <= 2 || text[:1] != mark || text[len(text)-1:] != mark || text[1:2] == mark {
		return "", false
	}
	inner = strings.TrimSpace(text[1 : len(text)-1])
	return inner, closingMark(inner+mark, mark) == len(inner)
}

// cutLinePrefix takes prefix off every line, if every line that is not blank has it.
func cutLinePrefix(text, prefix string) string {
	var cut strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, prefix) {
			return text
		}
		cut.WriteString(strings.TrimPrefix(strings.TrimLeft(line, prefix), " "))
	}
	return cut.String()
}

// removeMarks looks for formatting where a word or a value starts.
func removeMarks(text string) string {
	var plain strings.Builder
	for inValue := false; text != ""; {
		if inner, rest, found := cutSpan(text, inValue); found {
			plain.WriteString(inner)
			text, inValue = rest, strings.HasSuffix(inner, "=")
			continue
		}
		end := wordLength(text, inValue)
		if inValue {
			end = max(end, quotedLength(text))
		}
		plain.WriteString(text[:end])
		text, inValue = text[end:], !inValue && text[end-1] == '='
	}
	return plain.String()
}

// wordLength reaches to just after the next blank, or the = that ends a name.
func wordLength(text string, inValue bool) int {
	for i, r := range text {
		if unicode.IsSpace(r) || r == '=' && !inValue {
			return i + utf8.RuneLen(r)
		}
	}
	return len(text)
}

// quotedLength is the length of the quoted value that text starts with, or 0.
func quotedLength(text string) int {
	const quotes = `"'“”„‘’`
	opening, start := utf8.DecodeRuneInString(text)
	if !strings.ContainsRune(quotes, opening) {
		return 0
	}
	single := func(r rune) bool { return strings.ContainsRune(`'‘’`, r) }
	for i, r := range text[start:] {
		closes := strings.ContainsRune(quotes, r) && single(r) == single(opening) && text[start+i-1] != '\\'
		if end := start + i + utf8.RuneLen(r); closes && endsWord(text[end:], "") {
			return end
		}
	}
	return len(text) // it is never closed
}

// cutSpan takes the code, bold or italic span off the front of text, and returns it plain.
func cutSpan(text string, inValue bool) (inner, rest string, found bool) {
	for _, mark := range []string{"```", "`"} {
		if after, isCode := strings.CutPrefix(text, mark); isCode {
			inner, rest, found = strings.Cut(after, mark)
			return inner, rest, found && inner != ""
		}
	}
	mark, after := text[:1], text[1:]
	if mark != "*" && mark != "_" || endsWord(after, mark) {
		return "", "", false
	}
	end := closingMark(after, mark)
	if end < 0 {
		return "", "", false
	}
	inner, rest = after[:end], after[end+1:]
	if !inValue {
		return removeMarks(inner), rest, true
	}
	// A value's formatting ends with the value: a=*.log b=tmp* has none.
	value := strings.Trim(inner, "*_`")
	if !endsWord(rest, "") || strings.ContainsFunc(value[quotedLength(value):], unicode.IsSpace) {
		return "", "", false
	}
	if mark == "*" && strings.Trim(inner, "./") != inner { // a pattern for files, such as *.* or */logs/*
		return "", "", false
	}
	return removeMarks("=" + inner)[1:], rest, true
}

// maxInnerMarks keeps a message that is full of marks quick to read.
const maxInnerMarks = 200

// closingMark finds the mark that ends a span, or returns -1.
func closingMark(text, mark string) int {
	for i, seen := 1, 0; i < len(text) && seen <= maxInnerMarks; i++ {
		if text[i] != mark[0] {
			continue
		}
		if before, _ := utf8.DecodeLastRuneInString(text[:i]); !unicode.IsSpace(before) && endsWord(text[i+1:], ".,:;!?=") {
			return i
		}
		seen++
	}
	return -1
}

// endsWord reports whether rest is empty, or starts with a blank or one of also.
func endsWord(rest, also string) bool {
	next, _ := utf8.DecodeRuneInString(rest)
	return rest == "" || unicode.IsSpace(next) || strings.ContainsRune(also, next)
}
