package render

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/countersign-dev/countersign/internal/spell"
)

const (
	maxAgentName = 40 // the most characters of an agent's name
	// maxAgentParts keeps one answer from taking a channel's posts for minutes.
	maxAgentParts = 40
)

// Agent frames what the agent said. Blank text gives no message.
func Agent(name, markdown string) []Message { return frame(name, paginate(markdown), true) }

// AgentInPlace is [Agent] for messages that are edited: the same parts, with each
// link as inert code, because an edit cannot turn link previews off. It also serves
// where no link may be live. Adding to the end of markdown changes only the parts that
// hold its last block.
//
// Text that is not finished says so, and so stays true if no more ever comes.
func AgentInPlace(name, markdown string, finished bool) []Message {
	parts := paginate(markdown)
	for _, part := range parts {
		for _, p := range part {
			for i, r := range p.runs {
				if r.Type == "link" {
					p.runs[i] = inertAddress(r.URL)
				}
			}
		}
	}
	return frame(name, parts, finished)
}

func paginate(markdown string) []entry {
	if strings.TrimSpace(markdown) == "" {
		return nil
	}
	var g pager
	for _, p := range rebuild(markdown) {
		g.add(entry{p})
	}
	return g.parts
}

func frame(name string, parts []entry, finished bool) []Message {
	if CheckAgentName(name) != nil {
		name = "The agent"
	}
	var messages []Message
	shown := parts[:min(len(parts), maxAgentParts)]
	for i, part := range shown {
		var notes []string
		if i > 0 {
			notes = append(notes, "continued")
		}
		if last := i == len(shown)-1; last && len(shown) < len(parts) {
			notes = append(notes, "the rest is too long to show")
		} else if last && !finished {
			notes = append(notes, "unfinished")
		}
		label := name + ", in its own words"
		if len(notes) > 0 {
			label += " (" + strings.Join(notes, "; ") + ")"
		}
		messages = append(messages, newMessage(agentType, label+": "+excerpt(part.text()), contextBlock(label), richText(part)))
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
	case strings.ContainsFunc(name, odd), spell.Value(name) != name:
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
