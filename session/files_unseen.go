package session

import (
	"fmt"
	"strings"

	"github.com/countersign-dev/countersign/store"
)

var tooMuchText = fmt.Sprintf("the text that comes with one message can be at most %d KiB", maxAttached>>10)

func cannotSee(name, why string) string {
	return fmt.Sprintf("The agent cannot see %.80q: %s.", name, why)
}

// tellSender gives one private notice to the sender of a message, unless that was a program.
func (t *Turn) tellSender(tx *store.Tx, message string, lines []string) {
	r, _ := receipts.Get(tx, receipt{Thread: t.place.Thread, Message: message}.Key())
	if t.settings.Directory.Identify(tx, r.Sender).Known() {
		to := Message{Address: t.place.Address, ID: message, Channel: t.channel, Sender: r.Sender, Reply: r.Reply}
		t.service.cfg.Door.Whisper(tx, to, strings.Join(lines, "\n"))
	}
}

// tellUnopened ends a turn that never asked for its message's files. No later turn will.
func (t *Turn) tellUnopened(tx *store.Tx, failed bool) {
	why := "this agent reads no files"
	if failed {
		why = "its turn ended before it opened the file; send it again"
	}
	var lines []string
	for _, file := range t.input.Unread.Files {
		lines = append(lines, cannotSee(file.Name, why))
	}
	if more := t.input.Unread.MoreFiles; more > 0 {
		lines = append(lines, fmt.Sprintf("The same goes for %d more.", more))
	}
	if len(lines) > 0 {
		t.tellSender(tx, t.input.Message, lines)
	}
}
