package slacksim_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

func section(text string) string {
	return fmt.Sprintf(`{"type":"section","text":{"type":"mrkdwn","text":%q}}`, text)
}

func richText(part, span string) string {
	return fmt.Sprintf(`{"type":"rich_text","elements":[{"type":"rich_text_%s","elements":[%s]}]}`, part, span)
}

func times(n int, block string) string { return strings.TrimSuffix(strings.Repeat(block+",", n), ",") }

func TestPostAndUpdate(t *testing.T) {
	w := newWorld(t)
	m := w.post("text", "fallback", "blocks", card, "metadata", `{"event_type":"card","event_payload":{"id":"r1"}}`)
	assert.Equal(t, "Refund\nAmount 240\none\na < b", m.PlainText())
	assert.Equal(t, []string{"Approve", "Deny"}, m.Buttons())
	assert.Equal(t, []string{"header", "rich_text", "context", "actions"}, m.BlockTypes())

	update := func(ts string, pairs ...string) string {
		return w.call("chat.update", append([]string{"channel", "CHELP", "ts", ts}, pairs...)...).Error
	}
	assert.Equal(t, "block_mismatch", update(m.TS, "blocks", "["+section("x")+"]"))
	assert.Equal(t, "msg_too_long", update(m.TS, "text", strings.Repeat("x", 4001)))
	assert.Equal(t, "message_not_found", update("1.000000", "text", "x"))
	assert.Equal(t, "cant_update_message", update(w.Record(remark).TS, "text", "x"))
	assert.Len(t, w.Rejected(), 2, "only the malformed calls")

	assert.Empty(t, update(m.TS, "text", "done"))
	now, err := w.Wait(w.ctx, "CHELP", m.TS, func(m slacksim.Message) bool { return m.Text == "done" })
	require.NoError(t, err)
	assert.Empty(t, now.Blocks)
	assert.Equal(t, "r1", now.Metadata.Field("id"))
	assert.Len(t, m.Buttons(), 2, "an earlier snapshot does not change")
}

func TestPostDestinations(t *testing.T) {
	w := newWorld(t)
	for channel, want := range map[string]string{
		"CRANDOM": "not_in_channel", "CSECRET": "channel_not_found", "CNONE": "channel_not_found", "COLD": "is_archived", "UBEN": "",
	} {
		assert.Equal(t, want, w.call("chat.postMessage", "channel", channel, "text", "hi").Error, channel)
	}
	assert.Len(t, w.History(w.DM("UBEN")), 1)
	assert.Equal(t, "cannot_reply_to_message", w.call("chat.postMessage", "channel", "CHELP", "thread_ts", "1.000001", "text", "hi").Error)
	assert.Equal(t, w.History(w.DM("UBEN"))[0].TS, w.post("text", "hi").TS, "a ts is unique only within its channel")
}

func TestBlockLimits(t *testing.T) {
	w := newWorld(t)
	x := func(n int) string { return strings.Repeat("é", n) }
	button := func(label, more string) string {
		return fmt.Sprintf(`{"type":"button","text":{"type":"plain_text","text":%q}%s}`, label, more)
	}
	actions := func(elements string) string { return `{"type":"actions","elements":[` + elements + `]}` }
	const invalid, word = "invalid_blocks", `{"type":"text","text":"a"}`
	for name, c := range map[string]struct{ blocks, want string }{
		"nothing":              {"", "no_text"},
		"not JSON":             {"{", "invalid_blocks_format"},
		"50 blocks":            {times(50, `{"type":"divider"}`), ""},
		"51 blocks":            {times(51, `{"type":"divider"}`), invalid},
		"full sections":        {times(4, section(x(3000))), ""},
		"over the total":       {times(4, section(x(3000))) + "," + richText("quote", word), "msg_blocks_too_long"},
		"long section":         {section(x(3001)), invalid},
		"empty section":        {section(""), invalid},
		"11 fields":            {`{"type":"section","fields":[` + times(11, `{"type":"mrkdwn","text":"a"}`) + `]}`, invalid},
		"long header":          {`{"type":"header","text":{"type":"plain_text","text":"` + x(151) + `"}}`, invalid},
		"mrkdwn header":        {`{"type":"header","text":{"type":"mrkdwn","text":"a"}}`, invalid},
		"emoji on mrkdwn":      {`{"type":"context","elements":[{"type":"mrkdwn","text":"a","emoji":false}]}`, invalid},
		"empty context":        {`{"type":"context","elements":[]}`, invalid},
		"repeated block_id":    {times(2, `{"type":"divider","block_id":"a"}`), invalid},
		"repeated action_id":   {actions(times(2, button("a", `,"action_id":"a"`))), invalid},
		"long label":           {actions(button(x(76), "")), invalid},
		"long value":           {actions(button("a", `,"value":"`+x(2001)+`"`)), invalid},
		"unknown style":        {actions(button("a", `,"style":"default"`)), invalid},
		"alert in a message":   {`{"type":"alert"}`, invalid},
		"empty span":           {richText("section", `{"type":"text","text":""}`), invalid},
		"empty quote":          {richText("quote", ""), invalid},
		"section in a quote":   {richText("quote", `{"type":"rich_text_section","elements":[`+word+`]}`), invalid},
		"mention in code":      {richText("preformatted", `{"type":"user","user_id":"UANA"}`), invalid},
		"list without a style": {richText("list", `{"type":"rich_text_section","elements":[`+word+`]}`), invalid},
	} {
		before := len(w.Rejected())
		assert.Equal(t, c.want, w.call("chat.postMessage", "channel", "CHELP", "blocks", "["+c.blocks+"]").Error, name)
		assert.Equal(t, c.want != "", len(w.Rejected()) > before, name)
	}
}

func TestPingsAndUnfurls(t *testing.T) {
	w := newWorld(t)
	blocks := func(b string) []string { return []string{"blocks", "[" + b + "]"} }
	quiet := []string{"unfurl_links", "false", "unfurl_media", "false"}
	const link = "https://a.example/x"
	for name, c := range map[string]struct{ args, pings, unfurls []string }{
		"markup":         {[]string{"text", "<!channel> <@UANA> <!subteam^SLEADS> <" + link + "|safe>"}, []string{"@channel", "UANA", "SLEADS"}, []string{link}},
		"escaped":        {[]string{"text", "&lt;!channel&gt; @here"}, nil, nil},
		"link_names":     {[]string{"text", "@here @leads", "link_names", "1"}, []string{"@here", "SLEADS"}, nil},
		"not verbatim":   {blocks(section("@here ana@example.org")), []string{"@here"}, []string{"example.org"}},
		"verbatim":       {blocks(`{"type":"context","elements":[{"type":"mrkdwn","verbatim":true,"text":"@here <@UBEN> ` + link + `"}]}`), []string{"UBEN"}, nil},
		"literal":        {blocks(richText("section", `{"type":"text","text":"<!here> @here"}`)), nil, nil},
		"rich elements":  {blocks(richText("section", `{"type":"user","user_id":"UANA"},{"type":"link","url":"`+link+`"}`)), []string{"UANA"}, []string{link}},
		"half turned":    {[]string{"text", link, "unfurl_links", "false"}, nil, []string{link}},
		"previews off":   {append([]string{"text", link}, quiet...), nil, nil},
		"image, however": {append(blocks(`{"type":"image","alt_text":"a","image_url":"`+link+`"}`), quiet...), nil, []string{link}},
	} {
		m := w.post(c.args...)
		assert.Equal(t, c.pings, m.Pings, name)
		assert.Equal(t, c.unfurls, m.Unfurls, name)
	}

	m := w.post(append([]string{"text", link}, quiet...)...)
	w.call("chat.update", "channel", "CHELP", "ts", m.TS, "text", link+" https://b.example")
	assert.Equal(t, []string{link, "https://b.example"}, w.Thread("CHELP", m.TS)[0].Unfurls)
}

func TestEphemeralVisibility(t *testing.T) {
	w := newWorld(t)
	root := w.Record(remark)
	whisper := func(channel, user, thread, text string) string {
		return w.call("chat.postEphemeral", "channel", channel, "user", user, "thread_ts", thread, "text", text).Error
	}
	assert.Equal(t, "user_not_in_channel", whisper("CLEADS", "UBEN", "", "x"))
	assert.Empty(t, whisper("CHELP", "UBEN", root.TS, "lost"))
	assert.Empty(t, w.Ephemerals("UBEN"), "the thread has no replies")

	w.post("thread_ts", root.TS, "text", "reply")
	assert.Empty(t, whisper("CHELP", "UBEN", root.TS, "seen"))
	m, err := w.WaitEphemeral(w.ctx, "UBEN", func(slacksim.Message) bool { return true })
	require.NoError(t, err)
	assert.Equal(t, "seen", m.Text)
	assert.Empty(t, w.Ephemerals("UANA"))
	assert.Len(t, w.Thread("CHELP", root.TS), 2)
}

func TestThrottleIsPerChannel(t *testing.T) {
	w := newWorld(t, func(c *slacksim.Config) { c.PostInterval = time.Second })
	root := w.post("text", "one")
	_, _, err := w.api.PostMessage("CHELP", slack.MsgOptionText("two", false), slack.MsgOptionTS(root.TS))
	assert.Equal(t, &slack.RateLimitedError{RetryAfter: time.Second}, err)
	assert.Empty(t, w.call("chat.postMessage", "channel", "CLEADS", "text", "elsewhere").Error)
	w.advance(time.Second)
	w.post("text", "two")
}

func TestReactionsAndStatus(t *testing.T) {
	w := newWorld(t)
	m := w.Record(remark)
	item := slack.NewRefToMessage(m.Channel, m.TS)
	require.NoError(t, w.api.AddReaction("eyes", item))
	assert.EqualError(t, w.api.AddReaction("eyes", item), "already_reacted")
	assert.Equal(t, []string{"eyes"}, w.Thread(m.Channel, m.TS)[0].Reactions)
	require.NoError(t, w.api.RemoveReaction("eyes", item))
	assert.EqualError(t, w.api.RemoveReaction("eyes", item), "no_reaction")

	require.NoError(t, w.api.SetAssistantThreadsStatus(slack.AssistantThreadsSetStatusParameters{ChannelID: m.Channel, ThreadTS: m.TS, Status: "is working"}))
	assert.Equal(t, "is working", w.Status(m.Channel, m.TS))
	w.advance(2 * time.Minute)
	assert.Empty(t, w.Status(m.Channel, m.TS))
}

func TestWaitWakesOnUpdateAndExplainsGivingUp(t *testing.T) {
	w := newWorld(t)
	m := w.post("blocks", card)
	ctx, cancel := context.WithCancel(w.ctx)
	_, err := w.Wait(ctx, "CHELP", m.TS, func(slacksim.Message) bool { cancel(); return false })
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorContains(t, err, "[Approve] [Deny]")

	settled, err := w.Wait(w.ctx, "CHELP", m.TS, func(now slacksim.Message) bool {
		if now.Updates == 0 {
			w.call("chat.update", "channel", "CHELP", "ts", m.TS, "text", "Applied")
		}
		return len(now.Buttons()) == 0
	})
	require.NoError(t, err)
	assert.Equal(t, "Applied", settled.PlainText())
}
