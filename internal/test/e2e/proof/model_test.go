package proof

import (
	"encoding/json"
	"flag"
	"maps"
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
}

// Each mix lists its moves, the commonest several times. Those joined by + come in a row.
var mixes = map[string]string{
	"everything": "message message message button button button typed clock role crash fact pause redelivery invitation ending action",
	"people":     "message message message button button button button button typed role invitation redelivery",
	"change":     "message message message button button fact+button message+fact+button+button+fact clock",
	"edits":      "message message button button typed action action+button role hold+role+button+pause hold+action+typed+pause",
	"pauses":     "message message button typed pause pause+button+typed message+pause+button+pause",
}

// mustOccur keeps the fixed seeds from playing games in which little happens.
var mustOccur = strings.Fields(`applied denied cancelled expired stale refused held released grant_given grant_ended proposal_refused
	message_refused session_ended unknown_person already_settled own_request lacks_role already_voted definition_changed rejudged reopened`)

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

func playGame(t trial, mix []string, seen *sync.Map) (steps int64) {
	g := &game{reference: newReference(), cards: map[string]slacksim.Message{}, ids: map[string]string{}, refs: map[string]string{}}
	g.world = newWorld(t, setup{edits: []string{
		"    run:\n      sql:", "    budgets:\n      recent: {window: 140m}\n    run:\n      sql:",
		"[0-9]+$'}", "[0-9]+$', maxLength: 100}",
		"args.amount <= 100\n", "args.amount <= 100 && budgets.recent <= 4\n",
		"    rules: *rules", "    rules: [{deny: Not in this game.}]", "    rules: *rules", "    rules: [{deny: Not in this game.}]",
	}})
	var read store.LogEntry
	began := g.Clock.Now()
	play := func(name string) {
		if g.Clock.Now().Sub(began) > g.reference.now+maxDrift {
			return
		}
		moves[name](g, t.rapid)
		steps++
		expected := g.reference.expected
		g.reference.expected = nil
		require.ElementsMatch(t, expected, g.news(&read), "the reference expects list A, and the bot logged list B; %v", g.reference)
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
	for _, r := range g.reference.requests {
		assert.Equal(t, r.state, found.byRef[r.Ref].state(), "the end of %s", r.Ref)
	}
	return steps
}

// news returns what the bot has logged since the entry last read, in the reference's words.
func (g *game) news(read *store.LogEntry) (entries []string) {
	require.NoError(g.t, g.Bot.App.Store().ReadLogAfter(g.Context(), *read, func(e store.LogEntry) error {
		var r rig.AuditRecord
		err := json.Unmarshal(e.Data, &r)
		ref := orderOf(r).Ref
		if r.Request != "" && ref != "" {
			g.ids[ref], g.refs[r.Request] = r.Request, ref
		} else if r.Request != "" {
			ref = g.refs[r.Request]
		}
		if *read = e; r.Event != "policy" && !strings.Contains(r.Event, "key") {
			entries = append(entries, entry(r.Event, ref, r.Person, r.Refusal))
		}
		return err
	}))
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
