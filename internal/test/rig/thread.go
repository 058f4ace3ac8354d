package rig

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

// The bot's kinds of message.
const (
	Card   = "countersign_card"
	Notice = "countersign_notice"
	Agent  = "countersign_agent"
)

// A Thread is a conversation, as the people in it see it.
type Thread struct {
	Root slacksim.Message
	rig  *Rig
}

// Mention is text addressed to the bot.
func (r *Rig) Mention(text string) string { return "<@" + r.Sim.Config().BotUserID + "> " + text }

// Say posts a message and returns its thread once the bot has acknowledged it.
func (r *Rig) Say(post slacksim.Post) *Thread {
	r.t.Helper()
	m, err := r.Sim.Say(r.Context(), post)
	require.NoError(r.t, err)
	return r.ThreadOf(m)
}

// ThreadOf returns the thread that m is in.
func (r *Rig) ThreadOf(m slacksim.Message) *Thread {
	return &Thread{r.Sim.Thread(m.Channel, m.Root())[0], r}
}

// Ask mentions the bot in a new thread of [Channel].
func (r *Rig) Ask(user, text string) *Thread {
	r.t.Helper()
	return r.Say(slacksim.Post{User: user, Channel: Channel, Text: r.Mention(text)})
}

// Click presses a button and expects the bot to acknowledge that.
func (r *Rig) Click(user string, m slacksim.Message, label string) {
	r.t.Helper()
	require.NoError(r.t, r.Sim.Click(r.Context(), user, m, label))
}

// Told waits until user has been told text privately.
func (r *Rig) Told(user, text string) slacksim.Message {
	r.t.Helper()
	m, err := r.Sim.WaitEphemeral(r.Context(), user, func(m slacksim.Message) bool { return strings.Contains(m.PlainText(), text) })
	require.NoError(r.t, err, "%s was never told %q", user, text)
	return m
}

// Reply posts in the thread as it is given, without a mention.
func (th *Thread) Reply(user, text string) slacksim.Message {
	th.rig.t.Helper()
	m, err := th.rig.Sim.Say(th.rig.Context(), slacksim.Post{User: user, Channel: th.Root.Channel, Thread: th.Root.TS, Text: text})
	require.NoError(th.rig.t, err)
	return m
}

// Ask mentions the bot in the thread.
func (th *Thread) Ask(user, text string) slacksim.Message {
	th.rig.t.Helper()
	return th.Reply(user, th.rig.Mention(text))
}

// Is matches a message of the bot's of one kind that shows all of texts.
func Is(kind string, texts ...string) func(slacksim.Message) bool {
	return func(m slacksim.Message) bool {
		if m.Metadata.EventType != kind {
			return false
		}
		shown := m.PlainText()
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) })
	}
}

// Wait returns the first message that [Is] matches, now or later.
func (th *Thread) Wait(kind string, texts ...string) slacksim.Message {
	th.rig.t.Helper()
	m, err := th.rig.Sim.Wait(th.rig.Context(), th.Root.Channel, th.Root.TS, Is(kind, texts...))
	require.NoError(th.rig.t, err, "waiting for a %s with %q", kind, texts)
	return m
}

// All returns the messages that [Is] matches now.
func (th *Thread) All(kind string, texts ...string) []slacksim.Message {
	matches := Is(kind, texts...)
	return slices.DeleteFunc(th.rig.Sim.Thread(th.Root.Channel, th.Root.TS), func(m slacksim.Message) bool { return !matches(m) })
}

// Drain returns once the commands agent has answered all that came before, and its
// answers are posted. It works by giving the agent one more message from user.
func (th *Thread) Drain(user string) {
	th.rig.t.Helper()
	marker := "drain" + strings.ReplaceAll(th.rig.Clock.Now().Format("150405.000000000"), ".", "")
	th.Ask(user, "get_ticket "+marker)
	th.Wait(Agent, marker)
}

var requestID = regexp.MustCompile(`\b[0-9A-HJKMNP-TV-Z]{26}\b`)

// RequestID reads a request's ID off a message.
func RequestID(m slacksim.Message) string { return requestID.FindString(m.PlainText()) }

// Slash sends the slash command with line, and returns the first private answer.
func (r *Rig) Slash(user, line string) slacksim.Message {
	r.t.Helper()
	before := r.Sim.Ephemerals(user)
	require.NoError(r.t, r.Sim.Command(r.Context(), user, Channel, "/countersign "+line))
	return r.Answer(user, before)
}

// Answer waits for user's first private message that is not among before, and expects all of
// texts in it. The news of an earlier approval comes at its own time, and is no answer.
func (r *Rig) Answer(user string, before []slacksim.Message, texts ...string) slacksim.Message {
	r.t.Helper()
	m, err := r.Sim.WaitEphemeral(r.Context(), user, func(m slacksim.Message) bool {
		return !strings.Contains(m.PlainText(), "Update on a request that you ") &&
			!slices.ContainsFunc(before, func(old slacksim.Message) bool { return old.TS == m.TS })
	})
	require.NoError(r.t, err)
	for _, text := range texts {
		require.Contains(r.t, m.PlainText(), text)
	}
	return m
}

// Leads returns the address of m's link button with this label, or "".
func Leads(m slacksim.Message, label string) string {
	var rows []struct {
		Elements []struct {
			Text json.RawMessage
			URL  string
		}
	}
	_ = json.Unmarshal(m.Blocks, &rows) // blocks of other shapes have no buttons
	for _, row := range rows {
		for _, button := range row.Elements {
			if button.URL != "" && strings.Contains(string(button.Text), label) {
				return button.URL
			}
		}
	}
	return ""
}
