package bot

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
)

// A message is Slack's, from an event or from history. slack-go's own types refuse a
// whole message over one element that they do not know, so we decode only what we
// need, and what is free in form only when we need it.
type message struct {
	Type        string          `json:"type"`
	Subtype     string          `json:"subtype"`
	Channel     string          `json:"channel"`
	ChannelType string          `json:"channel_type"`
	TS          string          `json:"ts"`
	ThreadTS    string          `json:"thread_ts"`
	LatestReply string          `json:"latest_reply"`
	User        string          `json:"user"`
	BotID       string          `json:"bot_id"`
	AppID       string          `json:"app_id"`
	Text        string          `json:"text"`
	Edited      *struct{}       `json:"edited"`
	Blocks      json.RawMessage `json:"blocks"`
	Attachments json.RawMessage `json:"attachments"`
	Files       json.RawMessage `json:"files"`
	Metadata    json.RawMessage `json:"metadata"`

	DeletedTS string   `json:"deleted_ts"`
	Previous  *message `json:"previous_message"`
}

var (
	slackID   = regexp.MustCompile(`^[\w-]{1,64}$`)
	timestamp = regexp.MustCompile(`^\d{1,16}\.\d{1,9}$`)
)

func (m message) thread() location { return location{m.Channel, cmp.Or(m.ThreadTS, m.TS)} }
func (m message) reply() bool      { return m.ThreadTS != "" && m.ThreadTS != m.TS }

func (m message) wellFormed() bool {
	return slackID.MatchString(m.Channel) && slackID.MatchString(m.User) && timestamp.MatchString(m.TS) && timestamp.MatchString(m.thread().Root)
}

// notFromPerson returns why this is not something that a person typed, or nil if it is.
func (m message) notFromPerson() error {
	switch {
	case m.BotID != "" || m.AppID != "":
		return ignored("a bot, a workflow or an app wrote it")
	case !slices.Contains([]string{"", "file_share", "me_message", "thread_broadcast"}, m.Subtype):
		return ignored("it is an edit or a notice of Slack's own")
	case m.User == "" || m.User == "USLACK" || m.User == "USLACKBOT":
		return ignored("Slack itself wrote it")
	}
	return nil
}

var (
	markup   = regexp.MustCompile(`<[^<>]*>`)
	entities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
	// formattedMention is a mention with formatting of its own, as in *@bot*.
	formattedMention = regexp.MustCompile("(^|\\s)[*_~`]+(<@[^<>]*>)[*_~`]+")
)

// parseText recovers what a person typed, and to whom, from Slack's markup. Formatting
// stays, because it tells an agent what is code and what is quoted.
func (w *Workspace) parseText(m message) session.Message {
	typed := session.Message{
		ID: m.TS, Channel: m.Channel, Sender: identity.Account(m.User), Reply: m.reply(),
		ToBot: m.Type == "app_mention" || m.ChannelType == "im",
	}
	text := strings.TrimSpace(formattedMention.ReplaceAllString(m.Text, "$1$2"))
	opening := strings.TrimLeft(text, "*_~`")
	typed.ToOther = strings.HasPrefix(opening, "<@") || strings.HasPrefix(opening, "<!")
	marks := strings.TrimSuffix(text, opening)

	text = markup.ReplaceAllStringFunc(opening, func(tag string) string {
		target, label, _ := strings.Cut(tag[1:len(tag)-1], "|")
		switch {
		case target == "@"+w.self:
			typed.ToBot = true
			return ""
		case strings.HasPrefix(target, "@"):
			typed.Mentions = append(typed.Mentions, identity.Account(target[1:]))
			return target
		case strings.HasPrefix(target, "#"):
			return "#" + cmp.Or(label, target[1:])
		case strings.HasPrefix(target, "!"):
			if strings.HasPrefix(target, "!date^") && label != "" { // Slack shows the date in its place
				typed.Unseen = append(typed.Unseen, entities.Replace(label))
			}
			return cmp.Or(label, "@"+target[1:])
		}
		if !showsAddress(label, target) {
			typed.Unseen = append(typed.Unseen, entities.Replace(target))
		}
		return linkText(target, label)
	})
	if strings.HasPrefix(opening, "<@"+w.self) {
		text = strings.TrimLeft(text, " \n\u00a0:,") // "@bot: help"
	}
	typed.Text = strings.TrimSpace(entities.Replace(marks + text))
	return typed
}

// showsAddress reports whether a link's sender saw all of its address, but for the scheme and a
// last slash. A shortened one does not count: whoever wrote the text that they pasted may have
// made the label, and put anything in the part that it leaves out.
func showsAddress(label, target string) bool {
	return label == "" || slices.ContainsFunc([]string{"", "http://", "https://", "mailto:", "tel:"}, func(scheme string) bool {
		return target == scheme+label || target == scheme+label+"/"
	})
}

// linkText returns what a person typed or pasted to make a link.
func linkText(target, label string) string {
	switch {
	case slices.Contains([]string{"http://" + label, "mailto:" + label, "tel:" + label}, target):
		return label // Slack made the link, not the person
	case label == "" || shortens(label, target):
		return target
	}
	return label + " (" + target + ")"
}

// shortens reports whether label is how Slack shows a pasted address: without its scheme,
// and with an ellipsis for parts of a long one.
func shortens(label, target string) bool {
	bare := func(address string) string {
		if _, rest, found := strings.Cut(address, "://"); found {
			address = rest
		}
		if decoded, err := url.PathUnescape(address); err == nil {
			address = decoded
		}
		return strings.TrimSuffix(strings.TrimPrefix(address, "www."), "/")
	}
	start, _, cut := strings.Cut(strings.NewReplacer("[…]", "…", "...", "…").Replace(label), "…")
	return bare(label) == bare(target) || cut && start != "" && strings.HasPrefix(bare(target), bare(start))
}
