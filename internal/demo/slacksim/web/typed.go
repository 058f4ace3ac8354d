package web

import (
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

var (
	escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	// A URL, or an @ that does not continue a word, as an email address's does.
	markupStart = regexp.MustCompile(`\bhttps?://[^\s<>|"']*[^\s<>|"'.,;:!?)]|\B@`)
	wordStart   = regexp.MustCompile(`^[\pL\pN_]`)
)

// handle is a name that can follow an @, and the markup that it becomes.
type handle struct{ name, markup string }

// handlesFor lists the handles longest first, so that a full name beats a first
// name. Of equal names, the earlier wins.
func handlesFor(cfg slacksim.Config, people []Person) []handle {
	bot := "<@" + cfg.BotUserID + ">"
	handles := []handle{{cfg.BotName, bot}, {"countersign", bot}, {"bot", bot}, {"here", "<!here>"}, {"channel", "<!channel>"}}
	for _, p := range people {
		first, _, _ := strings.Cut(p.Name, " ")
		handles = append(handles, handle{p.Name, "<@" + p.Account + ">"}, handle{first, "<@" + p.Account + ">"})
	}
	for _, u := range cfg.Users {
		handles = append(handles, handle{u.Name, "<@" + u.ID + ">"})
	}
	handles = slices.DeleteFunc(handles, func(h handle) bool { return h.name == "" })
	slices.SortStableFunc(handles, func(a, b handle) int { return len(b.name) - len(a.name) })
	return handles
}

// toWire turns what a person typed into message text, as Slack's client does.
// Typed markup is escaped, so it stays text.
func toWire(typed string, handles []handle) string {
	var wire strings.Builder
	done := 0
	for _, at := range markupStart.FindAllStringIndex(typed, -1) {
		start, end := at[0], at[1]
		if start < done {
			continue
		}
		markup := "<" + escape(typed[start:end]) + ">"
		if typed[start] == '@' {
			i := slices.IndexFunc(handles, func(h handle) bool { return startsWithWord(typed[end:], h.name) })
			if i < 0 {
				continue
			}
			markup, end = handles[i].markup, end+len(handles[i].name)
		}
		wire.WriteString(escape(typed[done:start]) + markup)
		done = end
	}
	return wire.String() + escape(typed[done:])
}

func startsWithWord(text, word string) bool {
	return len(text) >= len(word) && strings.EqualFold(text[:len(word)], word) && !wordStart.MatchString(text[len(word):])
}
