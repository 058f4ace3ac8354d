package acp

import (
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/agent/chat"
	"github.com/countersign-dev/countersign/session"
)

// maxTold is roughly how many bytes of history one prompt holds: about 64,000 tokens.
const maxTold = 256 << 10

const (
	toolsNote   = "Propose actions with the tools of the MCP server \"" + serverName + "\". A request for permission to use any other tool will be refused."
	recapNote   = "You were interrupted, so you may have seen some of these lines before. They are the server's record. Repeat nothing that they show you did, and answer the newest message or outcome."
	omittedNote = "Earlier lines of this thread are left out for length."
)

// compose tells a session what it does not know, up to the end of the current turn.
func (a *Agent) compose(m memory, history []session.Entry, current uint64) string {
	var parts []string
	from := min(m.Turn+1, current)
	if m.Turn == 0 {
		parts, from = append(parts, chat.Briefing(a.cfg.Name, a.cfg.Instructions), toolsNote), 0
	} else if m.loaded {
		// A program that was killed may not have saved the last turn that it finished.
		from = min(m.Turn, current)
	}
	if m.loaded || m.interrupted || m.Turn >= current {
		parts = append(parts, recapNote)
	}
	lines, whole := newest(history, from)
	if !whole {
		parts = append(parts, omittedNote)
	}
	return strings.Join(append(parts, strings.Join(lines, "\n")), "\n\n")
}

// mention matches an @ that is not inside a word. Coding agents read "@path" in a prompt
// as an order to attach that file, with no tool and no permission.
var mention = regexp.MustCompile(`\B@`)

// newest returns a line for each entry from a turn on, as far back as they fit. The
// message or outcome that began the current turn is always among them.
func newest(history []session.Entry, from uint64) (lines []string, whole bool) {
	size, whole := 0, true
	for i, e := range slices.Backward(history) {
		if e.Turn < from {
			break
		}
		line := mention.ReplaceAllLiteralString(chat.Line(e), `\u0040`)
		current := e.Turn == history[len(history)-1].Turn
		input := current && (i == 0 || history[i-1].Turn != e.Turn)
		if size += len(line); size <= maxTold || input {
			lines = append(lines, line)
		} else if whole = false; !current {
			break
		}
	}
	slices.Reverse(lines)
	return lines, whole
}
