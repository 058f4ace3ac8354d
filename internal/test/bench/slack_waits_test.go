package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func (p slackPlan) pressedInThreads(t testing.TB, figures *table) { p.manyCopies(t, figures, false) }
func (p slackPlan) pressedInCopies(t testing.TB, figures *table)  { p.manyCopies(t, figures, true) }

// withLeads has each change of priority copied to n leads, and returns their accounts.
func withLeads(n int) (rig.Options, []string) {
	leads, people, names := []string{rig.Lead1, rig.Lead2}, "", ""
	for i := len(leads); i < n; i++ {
		leads = append(leads, fmt.Sprint("U0MORE", i))
		people += fmt.Sprintf("  more%d: {slack: U0MORE%[1]d}\n", i)
		names += fmt.Sprint(", more", i)
	}
	return rig.Options{
		Edits: []string{"people:\n", "people:\n" + people, "leads: [lead1, lead2", "leads: [lead1, lead2" + names, "expires: 72h", "send_to: [direct_messages]"},
		Workspace: func(c *slacksim.Config) {
			for _, id := range leads[2:] {
				c.Users = append(c.Users, slacksim.User{ID: id, Name: strings.ToLower(id)})
			}
		},
	}, leads
}

// manyCopies approves requests of one channel, one straight after another, and then asks for new cards there.
func (p slackPlan) manyCopies(t testing.TB, figures *table, inCopies bool) {
	opts, leads := withLeads(p.copies)
	r := p.start(t, opts)
	defer r.Bot.Kill()
	var inThread, pressed []slacksim.Message
	for n := range p.requests {
		card := askToRaise(r, n).Wait(rig.Card)
		inThread, pressed = append(inThread, card), append(pressed, card)
	}
	for n := range p.requests {
		for _, lead := range leads {
			card, err := r.Sim.WaitChannel(r.Context(), r.Sim.DM(lead), rig.Is(rig.Card, ticket(n)))
			require.NoError(t, err)
			if inCopies && lead == rig.Lead1 {
				pressed[n] = card
			}
		}
	}

	// Each card's wait counts from its own click.
	pressedWaits, threadWaits := make([]wait, p.requests), make([]wait, p.requests)
	var watching sync.WaitGroup
	for n, card := range pressed {
		start := time.Now()
		settled := func(m slacksim.Message) bool { return rig.Is(rig.Card)(m) && !slices.Contains(m.Buttons(), "Approve") }
		watching.Go(func() { pressedWaits[n] = p.await(r, start, card, settled) })
		watching.Go(func() { threadWaits[n] = p.await(r, start, inThread[n], settled) })
		r.Click(rig.Lead1, card, "Approve")
	}
	var newCard wait
	for n := 0; n < p.newCards && !newCard.gaveUp; n++ {
		start := time.Now()
		newCard = newCard.orLonger(p.await(r, start, askToRaise(r, p.requests+n).Root, rig.Is(rig.Card)))
	}
	watching.Wait()

	after := fmt.Sprintf("%d requests with %d copies, approved in their threads", p.requests, p.copies)
	if inCopies {
		after = "The same, approved in direct messages"
	}
	newCard.check(figures, after+": a new card, longest")
	figures.figure(after+": until no pressed card offers Approve", summary(pressedWaits))
	figures.figure(after+": until no thread's card does", summary(threadWaits))
}

func summary(waits []wait) string {
	slices.SortFunc(waits, func(a, b wait) int { return int(a.took - b.took) })
	quick := len(slices.DeleteFunc(slices.Clone(waits), func(w wait) bool { return w.took >= waitTarget }))
	return fmt.Sprintf("%s; %d of %d under %.0f s", waits[len(waits)-1], quick, len(waits), waitTarget.Seconds())
}

// behindDrafts approves a request every few seconds, while three answers never stop growing.
func (p slackPlan) behindDrafts(t testing.TB, figures *table) {
	model := rig.NewModel(t, func(prompt rig.Prompt, a *rig.Answer) {
		_, asked, _ := strings.Cut(prompt.Last(), "ticket_id=")
		switch {
		case strings.Contains(prompt.Last(), "Go on and on"):
			for tick := time.Tick(100 * time.Millisecond); a.Context.Err() == nil; <-tick {
				a.Say("and so on, ")
			}
		case asked != "":
			a.Call("set_priority", fmt.Sprintf(`{"ticket_id":%q,"priority":"high"}`, strings.Fields(asked)[0]))
		default:
			a.Say("Noted.")
		}
	})
	r := p.start(t, rig.Options{Model: model})
	defer r.Bot.Kill()
	var cards []slacksim.Message
	for n := range p.redraws {
		cards = append(cards, askToRaise(r, n).Wait(rig.Card))
	}
	var streams []*rig.Thread
	for range 3 {
		streams = append(streams, r.Ask(rig.Support1, "Go on and on"))
	}
	for _, thread := range streams {
		thread.Wait(rig.Agent, "unfinished")
	}
	var longest wait
	for _, card := range cards {
		time.Sleep(3 * p.rest)
		start := time.Now()
		r.Click(rig.Lead2, card, "Approve")
		longest = longest.orLonger(p.await(r, start, card, rig.Is(rig.Card, "Applied")))
	}
	var edits []int
	for _, thread := range streams {
		edits = append(edits, thread.Wait(rig.Agent).Updates)
	}
	longest.check(figures, "Three answers streaming: click to settled card, longest")
	figures.figure("Edits that each of those answers got meanwhile", strings.Trim(fmt.Sprint(edits), "[]"))
}

// catchingUp misses one message, in a conversation that was used lately and that Slack lists last.
func (p slackPlan) catchingUp(t testing.TB, figures *table) {
	r := p.start(t, rig.Options{Workspace: func(c *slacksim.Config) {
		for n := 1; n < p.channels; n++ {
			c.Channels = append(c.Channels, slacksim.Channel{ID: fmt.Sprint("C0QUIET", n), Name: fmt.Sprint("quiet-", n)})
		}
		for n := 1; n < p.dms; n++ {
			c.Users = append(c.Users, slacksim.User{ID: fmt.Sprint("U0QUIET", n)})
		}
	}})
	for n := 1; n < p.dms; n++ {
		r.Sim.DM(fmt.Sprint("U0QUIET", n))
	}
	post := slacksim.Post{User: rig.Support1, Channel: r.Sim.DM(rig.Support1), Text: "get_ticket ticket_id=TKT-1"}
	r.Say(post).Wait(rig.Agent)
	r.Bot.Stop()
	r.Sim.SetEventsURL()
	post.Text = "get_ticket ticket_id=TKT-2"
	missed := r.Sim.Record(post)

	historyCalls := func() int { return r.Sim.Calls("conversations.history") + r.Sim.Calls("conversations.replies") }
	before, start := historyCalls(), time.Now()
	r.Start()
	defer r.Bot.Kill()
	ctx, cancel := context.WithTimeout(t.Context(), p.patience)
	defer cancel()
	_, err := r.Sim.WaitChannel(ctx, missed.Channel, rig.Is(rig.Agent, "TKT-2"))
	figures.figure(fmt.Sprintf("Catching up on %d channels and %d DMs: from the start until the missed message is answered", p.channels, p.dms),
		fmt.Sprintf("%s, %d history calls", wait{time.Since(start), err != nil}, historyCalls()-before))
}
