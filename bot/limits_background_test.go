package bot_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestReadingALargeChannelsMembersLeavesRoomForANewCard(t *testing.T) {
	const members = "conversations.members"
	d := newDesk(t, rig.Options{Workspace: func(c *slacksim.Config) {
		crowd := []string{rig.Support1}
		for i := range 120 {
			crowd = append(crowd, fmt.Sprint("U0CROWD", i))
			c.Users = append(c.Users, slacksim.User{ID: crowd[i+1]})
		}
		c.PageSize, c.RateLimits = 1, true
		withChannel(open, slacksim.Public, crowd...)(c)
		withChannel(private, slacksim.Private, rig.Support1, rig.Lead1)(c)
	}})
	d.Sim.Fail(postMessage, slacksim.Fault{RetryAfter: time.Second}) // so the bot knows that there are limits
	d.askIn(open, rig.Support1, raise).Wait(rig.Card)
	d.must(d.Sim.WaitCalls(d.Context(), members, 80))

	d.askIn(private, rig.Support1, "set_priority ticket_id=TKT-2 priority=high").Wait(rig.Card)
	assert.Less(t, d.Sim.Calls(members), 90)
}

func TestASweepOfManyThreadsLeavesRoomToReadOneForTheAgent(t *testing.T) {
	model := newParrot(t)
	d := newDesk(t, rig.Options{Model: model, Workspace: func(c *slacksim.Config) { c.PageSize, c.RateLimits = 200, true }})
	thread := d.Say(slacksim.Post{User: rig.Lead1, Channel: rig.Channel, Text: "the printer is on fire"})
	d.down()
	for range 60 {
		d.missed(rig.Channel, d.missed(rig.Channel, "", rig.Lead1, "chatter").TS, rig.Lead2, "more")
	}
	d.Sim.Fail(history, slacksim.Fault{RetryAfter: time.Second}) // so the bot knows that there are limits
	d.Start()
	d.must(d.Sim.WaitCalls(d.Context(), replies, 40))

	thread.Ask(rig.Support1, "look into this")
	thread.Wait(rig.Agent, "re: ")
	assert.Contains(t, model.Newest().Text(), "the printer is on fire")
	assert.Less(t, d.Sim.Calls(replies), 45)
}
