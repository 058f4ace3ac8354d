package session_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const raise = "set_priority ticket_id=TKT-1 priority=high"

// counter is a model that answers "answer N." to the Nth thing that it is told.
func counter(t *testing.T) *rig.Model {
	return rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		a.Say(fmt.Sprintf("answer %d.", strings.Count("\n"+p.Text(), "\n{\"message\":")+strings.Count(p.Text(), "\n{\"outcome\":")))
	})
}

func TestOnlyThoseWithStandingReachTheAgent(t *testing.T) {
	t.Parallel()
	model := counter(t)
	r := rig.New(t, rig.Options{Model: model})
	thread := r.Ask(rig.Support1, "from the owner")
	thread.Wait(rig.Agent, "answer 1.")

	for account, why := range map[string]string{
		rig.Stranger: "send your admin this account ID: " + rig.Stranger,
		rig.Finance1: "need the role support",
		rig.Support2: "Ask them to invite you",
	} {
		thread.Ask(account, "unwanted words")
		r.Told(account, why)
	}
	thread.Reply(rig.Lead1, "unwanted: a lead talking to colleagues")
	thread.Reply(rig.Support1, "<@"+rig.Lead1+"> unwanted: the owner talking to a colleague")
	thread.Reply(rig.Support1, "the owner again, cc <@"+rig.Lead1+">")
	thread.Ask(rig.Lead1Alt, "from someone who may join")
	thread.Wait(rig.Agent, "answer 3.")

	heard := model.Newest().Text()
	assert.NotContains(t, heard, "unwanted")
	assert.Contains(t, heard, `"from":"lead1"`)
	assert.Len(t, model.Prompts(), 3)

	opened, refused := r.Audit("session_opened"), r.Audit("message_refused")
	require.Len(t, opened, 1)
	require.Len(t, refused, 3)
	assert.Equal(t, opened[0].Session, refused[0].Session)
}

func TestARefusalOpensNoConversation(t *testing.T) {
	t.Parallel()
	model := counter(t)
	r := rig.New(t, rig.Options{Model: model})
	thread := r.Ask(rig.Finance1, "unwanted words")
	r.Told(rig.Finance1, "The agent has not seen your message")
	thread.Reply(rig.Finance1, "I do not own this thread")

	thread.Ask(rig.Support2, "now it is mine")
	thread.Reply(rig.Support2, "and I need no mention")
	thread.Wait(rig.Agent, "answer 2.")
	assert.NotContains(t, model.Newest().Text(), "unwanted")

	opened, refused := r.Audit("session_opened"), r.Audit("message_refused")
	require.Len(t, opened, 1)
	require.Len(t, refused, 1)
	assert.Equal(t, "support2", opened[0].Person)
	assert.NotEmpty(t, refused[0].Session)
	assert.NotEqual(t, opened[0].Session, refused[0].Session)
	assert.Empty(t, opened[0].Predecessor)
}

func TestInvitations(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	thread := r.Ask(rig.Support1, "get_ticket ticket_id=TKT-1")
	at := func(account string) string { return "<@" + account + ">" }

	thread.Ask(rig.Support2, "invite "+at(rig.Support2))
	r.Told(rig.Support2, "Ask them to invite you")
	thread.Reply(rig.Support1, "invite "+at(rig.Finance1))
	r.Told(rig.Support1, "finance1 cannot be invited")
	thread.Reply(rig.Support1, "invite "+at(rig.Stranger))
	r.Told(rig.Support1, "not in Countersign's directory")

	thread.Reply(rig.Support1, "Invite "+at(rig.Support2))
	thread.Wait(rig.Notice, "support1 invited support2")
	thread.Ask(rig.Support2, "get_ticket ticket_id=TKT-2")
	thread.Wait(rig.Agent, "Wrong part delivered")
	thread.Ask(rig.Support2, "invite "+at(rig.Lead1))
	r.Told(rig.Support2, "Only support1")

	thread.Ask(rig.Lead2, "remove "+at(rig.Support2))
	thread.Wait(rig.Notice, "lead2 withdrew support2's invitation")
	thread.Ask(rig.Support2, "get_ticket ticket_id=TKT-3")
	thread.Drain(rig.Support1)
	assert.Empty(t, thread.All(rig.Agent, "Charged for"))

	thread.Ask(rig.Lead2, "status")
	status := thread.Wait(rig.Notice, "Owner: support1")
	assert.Contains(t, status.PlainText(), "from now on: support1, support2\n", "a control makes nobody a requester; leaving unmakes nobody")
}

func TestEveryoneWhoDirectedTheAgentIsARequester(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	thread := r.Ask(rig.Support1, "get_ticket ticket_id=TKT-1")
	thread.Ask(rig.Lead1, "get_ticket ticket_id=TKT-2")
	thread.Ask(rig.Lead2, "status")
	thread.Reply(rig.Support1, raise)
	card := thread.Wait(rig.Card)

	r.Click(rig.Lead1Alt, card, "Approve")
	r.Told(rig.Lead1Alt, "own request")
	r.Click(rig.Lead2, card, "Approve")
	thread.Wait(rig.Card, "Applied")
}

func TestStandingFollowsTheCurrentDirectory(t *testing.T) {
	t.Parallel()
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch {
		case strings.Contains(p.Last(), "raise it"):
			a.Call("set_priority", `{"ticket_id":"TKT-1","priority":"high"}`)
		case strings.HasPrefix(p.Last(), `{"outcome"`):
			a.Call("refund", `{"ticket_id":"TKT-1","amount_cents":1}`)
		default:
			a.Say("`" + p.Last() + "`")
		}
	})
	r := rig.New(t, rig.Options{Model: model})
	thread := r.Ask(rig.Support1, "raise it")
	card := thread.Wait(rig.Card)
	thread.Wait(rig.Agent, "pending")

	r.Edit("support: [support1, ", "support: [")
	thread.Reply(rig.Support1, "am I still the owner?")
	r.Told(rig.Support1, "need the role support")

	r.Click(rig.Lead2, card, "Approve")
	thread.Wait(rig.Agent, "Nobody who directed this session has standing")
	assert.Equal(t, "0", r.Value("SELECT count(*) FROM refunds"))
}

func TestTypedDecisionsNeedNoStanding(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	thread := r.Ask(rig.Support1, "refund ticket_id=TKT-3 amount_cents=250000")
	id := rig.RequestID(thread.Wait(rig.Card))

	thread.Reply(rig.Support1, "approve "+id)
	r.Told(rig.Support1, "own request")
	thread.Ask(rig.Stranger, "approve "+id)
	r.Told(rig.Stranger, "cannot decide anything")
	thread.Ask(rig.Finance1, "approve `"+strings.ToLower(id[20:])+"` looks right")
	r.Told(rig.Finance1, "is recorded")
	r.Say(slacksim.Post{User: rig.Finance2, Channel: r.Sim.DM(rig.Finance2), Text: "APPROVE " + id})
	thread.Wait(rig.Card, "Applied", "finance1", "finance2")

	decisions := r.Audit("decision")
	require.Len(t, decisions, 2)
	assert.Equal(t, "looks right", decisions[0].Reason)
	assert.Len(t, r.Audit("session_opened"), 1, "a control opens no conversation")
}

func TestControlsOutsideASession(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	r.Ask(rig.Stranger, "help")
	r.Told(rig.Stranger, "approve ID [reason]")
	r.Ask(rig.Support1, "stop")
	r.Told(rig.Support1, "There is no session here")
	r.Ask(rig.Lead2, "deny 123456")
	r.Told(rig.Lead2, "no request with that ID")
	r.Ask(rig.Support2, "cancel payment 12").Wait(rig.Agent, "I take commands")
}
