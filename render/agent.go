package render

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const maxAgentName = 40

// Agent frames what the agent said. Blank text gives no message. Adding to the end
// of markdown changes only the parts that hold its last block, so an answer can be
// streamed by drawing it again.
func Agent(name, markdown string) []Message {
	if strings.TrimSpace(markdown) == "" {
		return nil
	}
	if CheckAgentName(name) != nil {
		name = "The agent"
	}
	var g pager
	for _, p := range rebuild(markdown) {
		g.add(entry{p})
	}
	var messages []Message
	for i, part := range g.parts {
		frame := name + ", in its own words"
		if i > 0 {
			frame += " (continued)"
		}
		messages = append(messages, newMessage(agentType, frame+": "+excerpt(part.text()), contextBlock(frame), richText(part)))
	}
	return messages
}

// CheckAgentName refuses a name that could pass for the system mark, or hide the
// label that follows it.
func CheckAgentName(name string) error {
	first, _ := utf8.DecodeRuneInString(name)
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune(" -_.'’()&/", r)
	}
	switch {
	case !unicode.In(first, unicode.Letter, unicode.Digit):
		return errors.New("the agent's name must start with a letter or a digit")
	case utf8.RuneCountInString(name) > maxAgentName:
		return fmt.Errorf("the agent's name can be at most %d characters long", maxAgentName)
	case strings.ContainsFunc(name, odd), spellValue(name) != name:
		return errors.New("the agent's name can hold only letters, digits, spaces between words and - _ . ' ( ) & /")
	case resemblesMark(name):
		return errors.New(`the agent's name must not contain "Countersign" or anything like it, which marks the server's own notices`)
	}
	return nil
}

// resemblesMark looks for the product's name, in which a digit or a letter of
// another alphabet may stand in for any letter.
func resemblesMark(name string) bool {
	const word, fewestExact = "countersign", 3
	var letters []rune
	for _, r := range strings.ToLower(norm.NFKD.String(name)) {
		if unicode.In(r, unicode.Letter, unicode.Digit) {
			letters = append(letters, r)
		}
	}
	for ; len(letters) >= len(word); letters = letters[1:] {
		exact, standIns := 0, 0
		for i, want := range word {
			if r := letters[i]; r == want {
				exact++
			} else if r < 'a' || r > 'z' || r == 'l' && want == 'i' {
				standIns++
			}
		}
		if exact >= fewestExact && exact+standIns == len(word) {
			return true
		}
	}
	return false
}
