package bot_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestAFormattedDecisionIsAVote(t *testing.T) {
	d := newDesk(t, rig.Options{})
	for _, form := range []string{
		"@bot `approve ID`", "@bot ```\napprove ID\n```", "@bot *approve* _ID_", "@bot\n&gt; approve ID",
		"&gt; @bot approve ID", "*@bot approve ID*", "*@bot*: approve `ID`", "`@bot approve ID`", "_approve ID @bot_",
	} {
		d.Exec("UPDATE tickets SET priority = 'low'")
		thread, card := d.pending(rig.Channel, raise)
		thread.Reply(rig.Lead1, strings.NewReplacer("@bot", strings.TrimSpace(d.Mention("")), "ID", rig.RequestID(card)).Replace(form))
		thread.Wait(rig.Card, "Approved by lead1")
	}
}

func TestFormattingIsNoPartOfOtherControlsOrCommands(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, "*set_priority* ticket_id=`TKT-1` _priority=high_ note=\"a *b*\"")
	assert.Contains(t, card.PlainText(), "a *b*")
	thread.Ask(rig.Support1, "*invite* *<@"+rig.Support2+">*")
	thread.Wait(rig.Notice, "invited support2")
	thread.Reply(rig.Support1, "`stop`")
	thread.Wait(rig.Notice, "stopped the agent")
	d.Slash(rig.Lead1, "`approve "+rig.RequestID(card)+"`")
	thread.Wait(rig.Card, "Applied")
	assert.Equal(t, "high", d.Priority("TKT-1"))
}

func TestAQuotedOrStruckDecisionBesideOtherWordsIsNoVote(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	thread.Ask(rig.Lead1, "\n&gt; approve "+rig.RequestID(card)+"\nwhy would I?")
	thread.Ask(rig.Lead1, "~approve "+rig.RequestID(card)+"~ not yet")
	thread.Drain(rig.Support1)
	assert.Empty(t, d.Audit("decision"))
}

func TestAControlThatMayNotBeMeantDoesNothingAndSaysSo(t *testing.T) {
	d := newDesk(t, rig.Options{})
	thread, card := d.pending(rig.Channel, raise)
	id := rig.RequestID(card)
	forms := []string{
		"@bot ~approve ID~", "~@bot approve ID~", "@bot *_~approve `ID`~_*", "@bot ~deny ID~", "@bot ~end~",
		"&gt; @bot approve ID\n&gt; why would I", "@bot\n• approve ID\n• or deny it", "@bot `approve ID` is that what I type?",
	}
	for _, form := range forms {
		thread.Reply(rig.Lead1, strings.NewReplacer("@bot", strings.TrimSpace(d.Mention("")), "ID", id).Replace(form))
	}
	d.Slash(rig.Lead1, "~approve "+id+"~")
	d.Told(rig.Lead1, "send it again as plain text")
	thread.Drain(rig.Support1)

	thread.Ask(rig.Lead2, "`approve "+id+"` checked with the customer")
	thread.Wait(rig.Card, "Approved by lead2")
	assert.Len(t, d.Audit("message_refused"), len(forms))
	assert.Len(t, d.Audit("decision"), 1)
}

func TestALinkReachesTheAgentAsItsAddress(t *testing.T) {
	model := newParrot(t)
	d := newDesk(t, rig.Options{Model: model})
	for sent, meant := range map[string]string{
		"<https://git.example.com/a/b/c/412|git.example.com/a/…/412>":               "https://git.example.com/a/b/c/412",
		"<https://www.example.com/a?b=1&amp;c=2|example.com/a?b=1&amp;…>":           "https://www.example.com/a?b=1&c=2",
		"<https://example.com/a/long/path|https://example.com/a/lo[…]th>":           "https://example.com/a/long/path",
		"<https://example.com/caf%C3%A9/menu/1|example.com/café/...>":               "https://example.com/caf%C3%A9/menu/1",
		"<https://example.com/a/|example.com/a>":                                    "https://example.com/a/",
		"<http://example.com|example.com> <mailto:kim@example.com|kim@example.com>": "example.com kim@example.com",
		"<https://example.com/a|see this…>":                                         "see this… (https://example.com/a)",
		"<https://example.net/a|example.com/…/a>":                                   "example.com/…/a (https://example.net/a)",
	} {
		d.Ask(rig.Support1, sent).Wait(rig.Agent)
		assert.Equal(t, meant, newestMessage(model.Newest()).Text)
	}
}

func TestASharedMessageComesWithItsAuthorBlocksAndFiles(t *testing.T) {
	model := newParrot(t)
	d := newDesk(t, rig.Options{Model: model})
	original := d.Sim.Record(slacksim.Post{
		User: rig.Lead1, Channel: rig.Channel, Text: "It crashed", Files: []slacksim.File{{Name: "trace.log", Content: []byte("panic")}},
		Blocks: json.RawMessage(`[{"type":"section","text":{"type":"mrkdwn","text":"on db1"}},{"type":"image","image_url":"https://example.com/a.png","alt_text":"load"}]`),
	})
	quotes := d.quotedWith(model, slacksim.Post{Attachments: d.Sim.Share(original)})
	require.Len(t, quotes, 2)
	assert.Equal(t, "a shared message, without its thread", quotes[0].Source)
	assert.Regexp(t, `^From: \S+\nIt crashed\non db1\n\[not shown: an image, load\]\nhttps://workspace.example/archives/`, quotes[0].Text)
	assert.Equal(t, quoted{Source: "an attached file", Title: "trace.log", Text: "panic"}, quotes[1])
}

func TestTheAgentIsToldOfWhatCannotBeGivenAsText(t *testing.T) {
	model := newParrot(t)
	d := newDesk(t, rig.Options{Model: model})
	quotes := d.quotedWith(model, slacksim.Post{Attachments: json.RawMessage(`[
		{"is_msg_unfurl":true,"from_url":"https://workspace.example/archives/C1/p1"},
		{"blocks":[{"type":"call","call_id":"R1"},{"type":"table","rows":[[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[
			{"type":"emoji","name":"fire"},{"type":"channel","channel_id":"C1"},{"type":"usergroup","usergroup_id":"S1"}]}]}]]}]},
		{"is_share":true,"text":"see","files":[{"id":"F1","mode":"tombstone"},{"id":"F2","file_access":"check_file_info"}]}]`)})
	const unread = "an attached file that was not read: it is deleted or hidden, or Slack would not describe it"
	assert.Equal(t, []quoted{
		{Source: "a shared message, without its thread, whose content Slack did not give", Text: "https://workspace.example/archives/C1/p1"},
		{Source: "an attachment or a pasted table", Text: "[not shown: a part of the kind call]\n:fire:#C1@S1"},
		{Source: "a shared message, without its thread", Text: "see"},
		{Source: unread, Title: "F1"}, {Source: unread, Title: "F2"},
	}, quotes)
}

func TestFilesAreReadInSlackConnectAndAfterARedirect(t *testing.T) {
	model := newParrot(t)
	d := newDesk(t, rig.Options{Model: model, Workspace: func(c *slacksim.Config) {
		c.EnterpriseID = "E0ACME"
		c.Channels = append(c.Channels, slacksim.Channel{ID: "C0CONNECT", Name: "connect", Shared: true})
	}})
	post := func(root, text, name string) slacksim.Post {
		return slacksim.Post{User: rig.Support1, Channel: "C0CONNECT", Thread: root, Text: text, Files: []slacksim.File{{Name: name, Content: []byte("of " + name)}}}
	}
	root := d.Sim.Record(post("", "", "old.txt"))
	d.Sim.Fail("files.info", slacksim.Fault{Times: 2}) // for the mention's two events
	d.Say(post(root.TS, d.Mention("look"), "new.txt")).Wait(rig.Agent, "re: look")
	assert.Equal(t, []quoted{
		{Source: "an earlier file", By: "support1", Title: "old.txt", Text: "of old.txt"},
		{Source: "an attached file", Title: "new.txt", Text: "of new.txt"},
	}, newestMessage(model.Newest()).Quoted)
}
