package render

import (
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

// Spell shows exactly what text is, as a card shows a value: what cannot be seen is
// spelled out. It is for text that reaches another surface outside a [View].
func Spell(text string) string { return spellValue(text) }

// Invitation is a short notice with a button that leads out of Slack.
func Invitation(text string, link approvals.Link) Message {
	words := []block{contextBlock(systemMark), richText(entry{line(plain(spellProse(text)))})}
	return newMessage(noticeType, systemMark+": "+excerpt(text), slices.Concat(words, linkRow([]approvals.Link{link}))...)
}
