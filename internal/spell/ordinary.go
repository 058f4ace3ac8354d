package spell

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	nonJoiner  = '\u200C'
	joiner     = '\u200D'
	textStyle  = '\uFE0E'
	emojiStyle = '\uFE0F'
	keycap     = '\u20E3'
)

// taggedFlags are England's, Scotland's and Wales's: the only emoji made of tag
// characters, which otherwise carry text that nobody sees.
var taggedFlags = []string{
	"🏴\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
	"🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
	"🏴\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F",
}

// joiningScripts spell ordinary words with joiners and non-joiners.
var joiningScripts = []*unicode.RangeTable{
	unicode.Arabic, unicode.Syriac, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati,
	unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala,
}

// ordinary returns how many bytes at the start of rest are doing their usual job in
// prose, though they would be spelled out in a value. Those that are invisible need
// a visible character before them, so they cannot pile up.
func ordinary(before rune, rest string) int {
	for _, flag := range taggedFlags {
		if strings.HasPrefix(rest, flag) {
			return len(flag)
		}
	}
	r, n := utf8.DecodeRuneInString(rest)
	after, _ := utf8.DecodeRuneInString(rest[n:])
	var usual bool
	switch r {
	case '\t': // before something on its line
		next := strings.TrimLeft(rest[:min(len(rest), maxSpaces)], " \t")
		usual = next != "" && next[0] != '\n'
	case '\u00A0', '\u2009', '\u202F', '\u3000': // no-break, thin and ideographic spaces
		usual = before != 0 && !unicode.IsSpace(before)
	case textStyle, emojiStyle:
		usual = pictograph(before) || after == keycap && strings.ContainsRune("0123456789#*", before)
	case joiner:
		usual = (pictograph(before) || before == emojiStyle) && pictograph(after) || unicode.In(before, joiningScripts...)
	case nonJoiner:
		usual = unicode.In(before, joiningScripts...)
	default:
		usual = inEmojiBlocks(r) // some are newer than Go's tables
	}
	if usual {
		return n
	}
	return 0
}

func inEmojiBlocks(r rune) bool { return r >= 0x1F300 && r <= 0x1FAFF }

func pictograph(r rune) bool {
	return inEmojiBlocks(r) || unicode.Is(unicode.So, r) && r != utf8.RuneError || strings.ContainsRune("‼⁉ℹ↔⤴⤵◻◼◽◾〰〽", r)
}
