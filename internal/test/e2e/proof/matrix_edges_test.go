//go:build integration

package proof

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestCrashMatrixOfStarts(t *testing.T)     { matrices(t, startingPaths) }
func TestCrashMatrixOverSocket(t *testing.T)   { matrices(t, socketPaths) }
func TestCrashMatrixOnPostgreSQL(t *testing.T) { matrices(t, postgresPaths) }

var catchingUp = []string{"catch_up: 0", "catch_up: 1h"}

// startingPaths have their faults in a start, and in the work that it takes up.
var startingPaths = map[string]course{
	"the first start": {setup: setup{unborn: true}, fewest: map[kind]int{toStore: 3, toSlack: 2}, run: firstStart},

	"recovery of a card":       {fewest: map[kind]int{toStore: 3, toSlack: 3}, run: cardRecovered},
	"recovery of a SQL write":  {fewest: map[kind]int{toStore: 4, toSQL: 1}, only: true, run: writeRecovered(pay, "sqlaction.withClaim")},
	"recovery of a keyed call": {fewest: map[kind]int{toStore: 4, toBank: 1}, only: true, run: writeRecovered(wired, http.MethodPost)},
	"recovery of a plain call": {fewest: map[kind]int{toStore: 4}, only: true, run: writeRecovered(cheque, http.MethodPost)},

	"catching up": {setup: setup{edits: catchingUp}, fewest: map[kind]int{toStore: 5, toSlack: 6}, run: missedMessage},
}

var socketPaths = map[string]course{
	"the main path": {
		setup: setup{socket: true}, run: mainPath.run,
		fewest: map[kind]int{toSocket: 4, toStore: 6}, only: true, sites: []string{"envelope", "acknowledgement"},
	},
	"catching up": {
		setup: setup{socket: true, edits: catchingUp}, run: missedMessage,
		fewest: map[kind]int{toSocket: 1, toStore: 5}, only: true, sites: []string{"handshake"},
	},
}

var onPostgres = setup{postgres: true}

// postgresPaths add to the main path, which the tag "postgres" moves there.
var postgresPaths = map[string]course{
	"the first start": {
		setup: setup{postgres: true, unborn: true}, run: firstStart,
		fewest: map[kind]int{toUpkeep: 3}, only: true, sites: []string{"create", "adopt", "claim"},
	},
	"recovery of a SQL write": {
		setup: onPostgres, run: writeRecovered(pay, "sqlaction.withClaim"),
		fewest: map[kind]int{toUpkeep: 3, toSQL: 1}, only: true,
	},
	"a slow plain call": {
		setup: onPostgres, run: slowCall,
		fewest: map[kind]int{toUpkeep: 3, toStore: 4, toBank: 2}, only: true, sites: []string{"confirm", "renew"},
	},
	"a card that is put off": {
		setup: onPostgres, run: cardPutOff,
		fewest: map[kind]int{toUpkeep: 3}, only: true, sites: []string{"give back"},
	},
	"expired, and a late reply": otherPaths["expired, and a late reply"].commitsOnPostgres(),
}

func (c course) commitsOnPostgres() course {
	c.postgres, c.only, c.fewest = true, true, map[kind]int{toStore: c.fewest[toStore]}
	return c
}

func firstStart(w *world) endings {
	w.wire.trap.set()
	w.act(func(context.Context) error { w.start(); return nil })
	w.wire.trap.spare()
	a := w.request(pay, small, "")
	return endings{a: "applied"}
}

// cardRecovered crashes between the posting of a card and the record of it.
func cardRecovered(w *world) endings {
	w.wire.trap.setOnCrash("chat.postMessage")
	a := w.request(pay, medium, "")
	w.wire.trap.spare()
	w.click(rig.Finance1, w.card(a), "approve")
	return endings{a: "applied"}
}

// writeRecovered crashes between a write and the record of it.
func writeRecovered(action, site string) func(*world) endings {
	return func(w *world) endings {
		a := w.request(action, medium, "")
		w.wire.trap.setOnCrash(site)
		w.click(rig.Finance1, w.card(a), "approve")
		require.Len(w.t, w.payments()[a.Ref], 1)
		if action == cheque {
			return endings{a: "unknown"}
		}
		return endings{a: "applied"}
	}
}

// missedMessage is said while the bot is down, and Slack never sends it again.
func missedMessage(w *world) endings {
	w.kill()
	a := w.enter(&ask{order: order{Amount: medium}, action: pay, user: rig.Support1})
	m, err := w.Sim.Say(w.Context(), slacksim.Post{User: a.user, Channel: rig.Channel, Text: w.Mention(a.text())})
	require.ErrorIs(w.t, err, slacksim.ErrNotAcknowledged)
	a.root = m.Root()

	w.wire.trap.set()
	w.wire.trap.nextAct()
	w.start()
	w.settleUntil(func() bool { return len(w.Sim.Thread(rig.Channel, a.root)) > 1 })
	if len(w.shown(a, rig.Agent, unreadFacts)) > 0 {
		return endings{a: "no request"}
	}
	return endings{a: "pending"}
}

// slowCall lasts until its lease has been renewed.
func slowCall(w *world) endings {
	a := w.request(cheque, medium, "")
	w.wire.slowBank.Store(true)
	w.wire.trap.set()
	w.click(rig.Finance1, w.card(a), "approve")
	return endings{a: w.resolve(a, "applied")}
}

// cardPutOff has Slack fail once, so that a job gives up its lease and is claimed again.
func cardPutOff(w *world) endings {
	w.Sim.Fail("chat.postMessage", slacksim.Fault{})
	w.wire.trap.set()
	return endings{w.request(pay, medium, ""): "pending"}
}
