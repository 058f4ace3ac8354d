// Package spell makes untrusted text safe to display. It spells out characters that would be
// invisible or would control the display. It also splits and aligns the result.
package spell

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// What cannot be seen is spelled out between these: ⟨U+202E⟩, ⟨0xFF⟩ for a byte that
// is not UTF-8, ⟨tab⟩, ⟨newline ×40⟩. The opening bracket is itself spelled out in a
// value, so no two values are shown alike.
const (
	opening = '⟨'
	closing = '⟩'

	longestSpelling = len("<U+10FFFF x1000000>")
)

const (
	maxMarks  = 3  // combining marks on one letter; more can draw over other lines
	maxSpaces = 32 // in a row; more can push text out of sight
)

// Value shows exactly what text is. Only single line breaks stay as they are.
func Value(text string) string {
	if text == "" {
		return "⟨empty⟩"
	}
	return spell(text, valueBlanks, nil)
}

// Line is for the server's and the operator's words, which may embed anyone's.
// They stay on one line, so they cannot imitate the next.
func Line(text string) string { return spell(text, lineBlanks, nil) }

// Prose leaves alone what emoji and the world's scripts need.
func Prose(text string) string { return spell(text, proseBlanks, ordinary) }

// spell passes each run of spaces and newlines to blanks. If there is a spare, it
// says how many bytes at the start of rest are to be kept whatever they are.
func spell(text string, blanks func(run string, edge bool) string, spare func(before rune, rest string) int) string {
	var out strings.Builder
	out.Grow(len(text))
	var before rune // the last character, if it was shown and is not a blank
	marks := 0
	for rest := text; rest != ""; {
		r, n := utf8.DecodeRuneInString(rest)
		spared := 0
		if spare != nil {
			spared = spare(before, rest)
		}
		if r >= utf8.RuneSelf && unicode.In(r, unicode.Mn, unicode.Me) {
			marks++
		} else if r != joiner && r != nonJoiner {
			marks = 0
		}
		switch {
		case r == ' ' || r == '\n':
			n = len(rest) - len(strings.TrimLeft(rest, " \n"))
			out.WriteString(blanks(rest[:n], len(rest) == len(text) || n == len(rest)))
			r = 0
		case spared > 0:
			n = spared
			out.WriteString(rest[:n])
		case hidden(r), r == utf8.RuneError && n == 1, marks > maxMarks, marks > 0 && before == 0:
			n, r = spellRepeats(&out, rest), 0
		default:
			out.WriteRune(r)
		}
		before, rest = r, rest[n:]
	}
	return out.String()
}

// hidden reports whether r shows as nothing, as a mere gap, or as whatever a font likes.
func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	const brailleBlank, objectReplacement, khitanFiller, nullNotehead = 0x2800, 0xFFFC, 0x16FE4, 0x1D159
	switch r {
	case opening, brailleBlank, objectReplacement, khitanFiller, nullNotehead:
		return true
	}
	return !unicode.IsPrint(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// spellRepeats spells out the first character of text together with its immediate
// repeats, and returns how many bytes that covered.
func spellRepeats(out *strings.Builder, text string) int {
	r, size := utf8.DecodeRuneInString(text)
	count := 1
	for rest := text[size:]; strings.HasPrefix(rest, text[:size]); rest = rest[size:] {
		if _, n := utf8.DecodeRuneInString(rest); n != size {
			break // the same byte, but here it starts a valid character
		}
		count++
	}
	var name string
	switch {
	case r == ' ':
		name = "space"
	case r == '\t':
		name = "tab"
	case r == '\n':
		name = "newline"
	case r == utf8.RuneError && size == 1:
		name = fmt.Sprintf("0x%02X", text[0])
	default:
		name = fmt.Sprintf("%U", r)
	}
	if count > 1 {
		name += fmt.Sprintf(" ×%d", count)
	}
	out.WriteString(string(opening) + name + string(closing))
	return count * size
}

func spellAll(text string) string {
	var out strings.Builder
	for text != "" {
		text = text[spellRepeats(&out, text):]
	}
	return out.String()
}

func valueBlanks(run string, edge bool) string {
	last := strings.LastIndexByte(run, '\n')
	switch {
	case edge:
		return spellAll(run)
	case last < 0:
		return lineBlanks(run, false)
	}
	above, indent := run[:last], lineBlanks(run[last+1:], false)
	if above != "\n" { // one empty line divides paragraphs
		above = spellAll(above)
	}
	return above + "\n" + indent
}

func lineBlanks(run string, _ bool) string {
	if len(run) > maxSpaces || strings.Contains(run, "\n") {
		return spellAll(run)
	}
	return run
}

// proseBlanks leaves room for the layout of code and tables.
func proseBlanks(run string, _ bool) string {
	if len(run) > 4*maxSpaces || strings.Count(run, "\n") > 3 {
		return valueBlanks(run, false)
	}
	return run
}
