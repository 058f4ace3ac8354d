package proof

import (
	"encoding/json"
	"flag"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/store"
)

// quickly is how rapid runs unless flags say otherwise, as those of `make soak` do.
var quickly = map[string]string{"rapid.seed": "2", "rapid.checks": "3", "rapid.steps": "50", "rapid.nofailfile": "true"}

var moves = map[string]move{
	"message": (*game).message, "button": (*game).button, "typed": (*game).typed, "redelivery": (*game).redelivery,
	"invitation": (*game).invitation, "ending": (*game).ending, "pause": (*game).pause, "role": (*game).roleChange,
	"hold": (*game).hold, "action": (*game).actionChange, "fact": (*game).factChange, "clock": (*game).clockJump, "crash": (*game).crash,
	"approval": (*game).approval, "plan": (*game).plan, "later": (*game).laterPlan, "wire": (*game).wireMessage, "leave": (*game).leaveOut,
	"suggest": (*game).suggest, "accept": (*game).accept,
}

// Each mix lists its moves, the commonest several times. Those joined by + come in a row.
var mixes = map[string]string{
	"everything":  "message message message button button button typed clock role crash fact pause redelivery invitation ending action plan later wire approval leave suggest+accept",
	"people":      "message message message button button button button button typed role invitation redelivery",
	"change":      "message message message button button fact+button message+fact+button+button+fact clock",
	"edits":       "message message button button typed action action+button role hold+role+button+pause hold+action+typed+pause",
	"pauses":      "message message button typed pause pause+button+typed message+pause+button+pause",
	"plans":       "plan plan plan+button plan+fact+approval plan+leave+approval button button typed leave plan+hold+role+typed+pause action clock crash",
	"later":       "later+approval later+approval wire+approval plan+approval clock clock clock typed button role fact leave pause+clock+pause action crash",
	"suggestions": "message+suggest message+suggest+accept wire+suggest+accept message+suggest+fact+accept suggest accept accept button approval action clock role",
}

// mustOccur keeps the fixed seeds from playing games in which little happens.
var mustOccur = strings.Fields(`applied denied cancelled expired stale refused held released grant_given grant_ended proposal_refused
	message_refused session_ended unknown_person already_settled own_request lacks_role already_voted definition_changed rejudged reopened
	partial skipped left_out scheduled not_offered not_proposed`)

// Each move costs the bot's clock a few seconds that the reference does not count. A game
// stops before they use up the margin that [game.clockJump] leaves.
const maxDrift = 15 * time.Minute

func TestBotAgreesWithReference(t *testing.T) {
	unset := maps.Clone(quickly)
	flag.Visit(func(f *flag.Flag) { delete(unset, f.Name) })
	for name, value := range unset {
		require.NoError(t, flag.Lookup(name).Value.Set(value))
	}
	t.Parallel()

	var (
		seen                 sync.Map
		played, games, steps atomic.Int64
		tables               sync.WaitGroup
	)
	for name, mix := range mixes {
		tables.Go(func() {
			t.Run(name, func(t *testing.T) {
				rapid.Check(t, func(rt *rapid.T) {
					steps.Add(playGame(trial{t, rt}, strings.Fields(mix), &seen))
					games.Add(1)
				})
				played.Add(1)
			})
		})
	}
	tables.Wait()
	t.Logf("%d games, %d moves", games.Load(), steps.Load())
	for _, word := range mustOccur {
		_, occurred := seen.Load(word)
		assert.True(t, occurred || played.Load() < int64(len(mixes)), "no game came to %q", word)
	}
}

// wireRules give a game a second kind of target, a second role and a window.
const wireRules = `    rules:
      - {when: args.amount > 5000 || facts.payee.version % 3 == 2, deny: That may not be paid.}
      - {when: args.amount <= 100, allow: true}
      - when: args.amount <= 1000
        approve: {by: [leads], expires: 100m, window: &window {cron: "0 1-23/4 * * *", zone: UTC, for: 80m}}
      - approve: {by: [finance], expires: 100m, quorum: 2, window: *window}`

func playGame(t trial, mix []string, seen *sync.Map) (steps int64) {
	g := &game{cards: map[string]slacksim.Message{}, ids: map[string]string{}, refs: refBook{}}
	g.world = newWorld(t, setup{edits: []string{
		"    run:\n      sql:", "    budgets:\n      recent: {window: 140m}\n    run:\n      sql:",
		"[0-9]+$'}", "[0-9]+$', maxLength: 100}",
		"args.amount <= 100\n", "args.amount <= 100 && budgets.recent <= 4\n",
		"    rules: *rules", wireRules, "    rules: *rules", "    rules: [{deny: Not in this game.}]",
	}})
	var read store.LogEntry
	began := g.Clock.Now().Add(windowEvery + time.Minute).Truncate(windowEvery)
	g.jump(began.Sub(g.Clock.Now()))
	g.reference = newReference(began)
	play := func(name string) {
		if g.Clock.Now().Sub(began) > g.reference.now+maxDrift {
			return
		}
		moves[name](g, t.rapid)
		steps++
		expected := g.reference.expected
		g.reference.expected = nil
		require.ElementsMatch(t, expected, g.news(&read), "the reference expects list A, and the bot logged list B; %v", g.reference)
		g.noteCards()
		for _, word := range strings.Fields(strings.Join(expected, " ")) {
			seen.Store(word, true)
		}
	}
	play("message") // the other moves need something to work on
	t.rapid.Repeat(map[string]func(*rapid.T){"move": func(rt *rapid.T) {
		for name := range strings.SplitSeq(pick(rt, "move", mix...), "+") {
			play(name)
		}
	}})
	found := g.judge()
	g.replayUnchanged(found.log)
	for _, r := range g.reference.requests {
		assert.Equal(t, r.open(), found.byRef[r.Ref].unfinished(), "the end of %s", r.Ref)
		if !r.isPlan() { // the checker holds a plan's state to those of its steps
			assert.Equal(t, r.state, found.byRef[r.Ref].state(), "the end of %s", r.Ref)
		}
	}
	return steps
}

// news returns what the bot has logged since the entry last read, in the reference's words.
func (g *game) news(read *store.LogEntry) (entries []string) {
	var log []rig.AuditRecord
	require.NoError(g.t, g.Bot.App.Store().ReadLogAfter(g.Context(), *read, func(e store.LogEntry) error {
		*read, log = e, append(log, rig.AuditRecord{})
		return json.Unmarshal(e.Data, &log[len(log)-1])
	}))
	g.refs.read(log)
	for _, r := range log {
		if isProposal(r) {
			g.ids[g.refs.of(r)] = r.Request
		}
		// The checker holds the state of a plan that did nothing to those of its steps.
		if r.Action == planAction && (r.Event == "partial" || slices.Contains(outcomes, r.Event)) {
			if r.Person = ""; r.Event != "partial" && r.Event != "applied" {
				r.Event = nothingApplied
			}
		}
		if r.Event != "policy" && !strings.Contains(r.Event, "key") {
			entries = append(entries, entry(r.Event, g.refs.of(r), r.Person, r.Refusal))
		}
	}
	return entries
}

// A trial sends a rig's failures and clean-ups to rapid, which can then shrink the game.
type trial struct {
	testing.TB
	rapid *rapid.T
}

func (t trial) Errorf(format string, args ...any) { t.rapid.Errorf(format, args...) }
func (t trial) FailNow()                          { t.rapid.FailNow() }
func (t trial) Failed() bool                      { return t.rapid.Failed() }
func (t trial) Cleanup(fn func())                 { t.rapid.Cleanup(fn) }
