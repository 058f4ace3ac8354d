package render

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/internal/spell"
)

// A Message is ready to post, or to replace one that was posted.
type Message struct {
	// Type is the event_type of its metadata: countersign_card, countersign_notice
	// or countersign_agent.
	Type string
	// Text is for notifications. It is short, inert and already escaped.
	Text string
	// Blocks is the Block Kit array.
	Blocks json.RawMessage
}

const (
	cardType   = "countersign_card"
	noticeType = "countersign_notice"
	agentType  = "countersign_agent"
)

const excerptSize = 200

func newMessage(kind, text string, blocks ...block) Message {
	return Message{Type: kind, Text: defuse(text), Blocks: encode(blocks)}
}

// excerpt shortens text that is already spelled out to one line for a notification.
func excerpt(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if head, tail := spell.Cut(text, excerptSize); tail != "" {
		return strings.TrimSpace(head) + "…"
	}
	return text
}

var (
	markup    = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "[at]", "://", "[:]//")
	domainDot = regexp.MustCompile(`\.(\pL\pL)`)
)

// defuse prepares top-level text, which Slack parses. Escaping is not enough there:
// a bare @here or example.com would come alive too.
func defuse(text string) string {
	return domainDot.ReplaceAllString(markup.Replace(text), "[.]$1")
}
