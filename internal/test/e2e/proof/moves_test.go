package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A move is one thing that happens, to both the bot and the reference. What it draws
// depends on the reference alone, so a seed always plays the same game.
type move func(*game, *rapid.T)

var (
	everyone = []string{rig.Support1, rig.Support2, rig.Lead1, rig.Lead1Alt, rig.Finance1, rig.Finance2, rig.Stranger}

	// Whoever is likely comes up more often, or little would get past the first check.
	askers   = slices.Concat(slices.Repeat([]string{rig.Support1}, 16), []string{rig.Lead1}, everyone)
	deciders = slices.Concat(slices.Repeat([]string{rig.Finance1, rig.Finance2}, 3), []string{rig.Lead1Alt}, everyone)
	admins   = slices.Concat(slices.Repeat([]string{rig.Lead1}, 10), everyone)
)

// die is fair, where rapid's own numbers favour the small.
var die = rapid.Custom(func(t *rapid.T) (n int) {
	for range 10 {
		if n *= 2; rapid.Bool().Draw(t, "bit") {
			n++
		}
	}
	return n
})

func pick[T any](t *rapid.T, label string, from ...T) T { return from[die.Draw(t, label)%len(from)] }

// recent keeps a game to a few things, so that its moves bear on one another.
func recent[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }

func (g *game) pickRequest(t *rapid.T, match func(*request) bool) *request {
	all := those(g.reference.requests, match)
	open := those(all, func(r *request) bool { return r.open() || r.giver != "" })
	return pick(t, "request", slices.Concat(slices.Repeat(recent(open, 3), 4), recent(all, 2))...)
}

func (g *game) message(t *rapid.T) {
	g.speak(t, &ask{action: pay, order: order{
		Payee: pick(t, "payee", 0, 0, 0, 1), Amount: pick(t, "amount", small, small, medium, medium, medium, large, large, large, excessive),
	}})
}

func (g *game) speak(t *rapid.T, a *ask) {
	m := g.reference
	talk := pick(t, "thread", append(slices.Repeat(recent(m.talks, 2), 3), &talk{})...)
	// Or a game would stall in a thread that the usual asker has no standing in.
	owners := slices.DeleteFunc(slices.Clone(everyone), func(user string) bool { return talk.owner == "" || directory[user] != talk.owner })
	a.root, a.user = talk.root, pick(t, "asker", slices.Concat(askers, slices.Repeat(owners, 12))...)
	g.said = append(g.said, g.ask(a))
	t.Log(a.user, "in", a.root, "says", a.text())
	if talk.root == "" {
		talk.root, m.talks = a.root, append(m.talks, talk)
	}
	a.unheard = !m.ask(directory[a.user], talk, a)
}

// noteCards is called after each move.
func (g *game) noteCards() {
	for _, r := range those(g.reference.requests, isPending) {
		for _, m := range g.Sim.Thread(rig.Channel, r.talk.root) {
			if g.cards[r.Ref].TS == "" && subject(m) == g.ids[r.Ref] && asksForApproval(m) {
				g.cards[r.Ref] = m
			}
		}
		require.Contains(g.t, g.cards, r.Ref, "G7: a pending request without a card")
	}
}

// button presses a card as it was first posted, which a slow client may still show.
func (g *game) button(t *rapid.T) {
	if len(g.cards) == 0 {
		g.message(t)
		return
	}
	r := g.pickRequest(t, func(r *request) bool { return g.cards[r.Ref].TS != "" })
	choices := []string{"approve", "approve", "approve", "approve", "deny"}
	if r.offersGrant() {
		choices = []string{"grant", "approve", "approve", "grant", "deny"}
	}
	user, choice := pick(t, "decider", deciders...), pick(t, "choice", choices...)
	t.Log(user, "presses", choice, "on", r.Ref)
	g.click(user, g.cards[r.Ref], choice)
	g.reference.decide(directory[user], r, choice)
}

func (g *game) typed(t *rapid.T) {
	if len(g.reference.requests) == 0 {
		g.message(t)
		return
	}
	r := g.pickRequest(t, func(*request) bool { return true })
	choice, from := pick(t, "choice", "approve", "cancel", "deny", "revoke", "grant"), deciders
	if choice == "cancel" {
		from = askers
	}
	user, root := pick(t, "decider", from...), pick(t, "where", r.talk.root, "")
	t.Log(user, "types", choice, "on", r.Ref)
	g.said = append(g.said, g.typeDecision(user, root, g.ids[r.Ref], choice))
	g.reference.decide(directory[user], r, choice)
}

func (g *game) redelivery(t *rapid.T) {
	m := pick(t, "message", g.said...)
	t.Log("Slack sends again:", m.Text)
	g.act(func(ctx context.Context) error { return g.Sim.Redeliver(ctx, m) })
}

func (g *game) invitation(t *rapid.T) {
	talk, user := pick(t, "thread", recent(g.reference.talks, 2)...), pick(t, "host", askers...)
	guest := pick(t, "guest", rig.Support2, rig.Support1, rig.Finance1, rig.Stranger)
	g.control(t, user, talk.root, "invite <@"+guest+">")
	g.reference.invite(directory[user], talk, directory[guest])
}

func (g *game) ending(t *rapid.T) {
	talk, user := pick(t, "thread", recent(g.reference.talks, 2)...), pick(t, "person", askers...)
	g.control(t, user, talk.root, "end")
	g.reference.end(directory[user], talk)
}

func (g *game) pause(t *rapid.T) {
	// A pause with nothing to hold would mostly get in the way.
	pause := !g.reference.paused && g.reference.count((*request).open) > 0
	user, pause := pick(t, "admin", admins...), pick(t, "pause", pause, pause, pause, pause, pause, !pause)
	g.control(t, user, "", map[bool]string{true: "pause all", false: "resume all"}[pause])
	g.reference.order(directory[user], pause)
}

// hold has the newest pending request approved under a pause, which few games would come to by chance.
func (g *game) hold(t *rapid.T) {
	if g.reference.count(isPending) > 0 {
		g.control(t, rig.Lead1, "", "pause all")
		g.reference.order("lead1", true)
		g.approval(t)
	}
}

// approval has the newest pending request approved by all whose votes it can use.
func (g *game) approval(t *rapid.T) {
	for _, r := range recent(those(g.reference.requests, isPending), 1) {
		for _, user := range []string{rig.Finance1, rig.Finance2, rig.Lead1} {
			if slices.ContainsFunc(r.parts(), func(r *request) bool { return g.reference.mayVote(directory[user], r) }) {
				t.Log(user, "presses approve on", r.Ref)
				g.click(user, g.cards[r.Ref], "approve")
				g.reference.decide(directory[user], r, "approve")
			}
		}
	}
}

func (g *game) control(t *rapid.T, user, root, text string) {
	t.Log(user, "in", root, "says", text)
	g.said = append(g.said, g.tell(user, root, text))
}

// roleChange gives or takes one role. support2 and finance2 keep theirs, so none is empty.
func (g *game) roleChange(t *rapid.T) {
	m := g.reference
	changes := []string{"finance finance1", "finance lead1", "finance support1", "support support1", "support finance1"}
	// An approver who leaves while their request waits would hardly ever come up by chance.
	if m.count(func(r *request) bool { return r.ready() && slices.Contains(r.parts()[0].votes, "finance1") }) > 0 {
		changes = append(changes, slices.Repeat([]string{"finance finance1"}, 10)...)
	}
	role, person, _ := strings.Cut(pick(t, "role", changes...), " ")
	line := func() string { return fmt.Sprintf("%s: [%s]", role, strings.Join(m.roles[role], ", ")) }
	old := line()
	if m.holds(person, role) {
		m.roles[role] = slices.DeleteFunc(m.roles[role], func(p string) bool { return p == person })
	} else {
		m.roles[role] = append(m.roles[role], person)
	}
	t.Log("now", line())
	g.reconfigure(old, line())
	m.reload(ofRoles)
}

func (g *game) actionChange(t *rapid.T) {
	m, kind := g.reference, pick(t, "edit", ofWording, ofRules, ofRules, ofEffect)
	text := func() string {
		return map[edit]string{
			ofWording: fmt.Sprintf("edition %d.", m.edits[ofWording]),
			ofRules:   fmt.Sprintf("quorum: %d", m.largeQuorum()),
			ofEffect:  fmt.Sprintf("maxLength: %d}", 100+m.edits[ofEffect]),
		}[kind]
	}
	old := text()
	m.reload(kind)
	t.Log("the action is edited:", text())
	g.reconfigure(old, text())
}

func (g *game) factChange(t *rapid.T) {
	payee := pick(t, "payee", 0, 0, 0, 1)
	version := &g.reference.versions[payee]
	freeze := pick(t, "freeze", false, !frozen(*version))
	for moved := false; !moved || frozen(*version) != freeze; moved = true {
		require.NoError(t, g.moveFacts(payee))
		*version++
	}
	t.Log("payee", payee, "is now at version", *version)
}

// clockJump keeps twenty minutes clear of every limit, as the bot's clock also runs by itself.
func (g *game) clockJump(t *rapid.T) {
	d := time.Duration(pick(t, "jump", 1, 2, 3, 6)) * 40 * time.Minute
	t.Log(d, "pass")
	g.jump(d)
	g.reference.jump(d)
}

func (g *game) crash(t *rapid.T) {
	t.Log("the bot restarts")
	g.restart()
	g.settle()
}

// A game is the bot and the reference, side by side.
type game struct {
	*world
	reference *reference
	said      []slacksim.Message
	cards     map[string]slacksim.Message // by ref, as they were when they first asked for approval
	ids       map[string]string           // by ref
	refs      refBook
}
