package e2e

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/store"
)

// An attempt is one decision on a request of its own, which lead1 has asked for.
type attempt struct {
	account string
	choice  approvals.Choice
	reason  string
	item    string           // the one to leave out
	ref     string           // what is given as the request's ID
	id      string           // its real ID
	card    slacksim.Message // or, if that has not been posted, the message that asked
	// answered is false where nobody waits to be told.
	answered bool
	console  *rig.Console
}

// A route is a way to decide.
type route struct {
	name string // as the audit log has it
	// open comes before whatever makes the decision wrong, like getting a token. What it
	// returns makes the decision, and returns what the person is told.
	open func(*testing.T, *rig.Rig, attempt) (decide func() string)
	// cannot says why some refusals cannot be brought about on this route.
	cannot map[approvals.Refusal]string
}

var routes = slices.Concat(slackRoutes, apiRoutes, consoleRoutes)

const (
	twoOfThree = "{by: [leads, finance], quorum: 2"
	service    = "B0ALERTS"
)

// Unless a case says otherwise, finance1 approves a request that needs two people.
var refusals = []struct {
	want    approvals.Refusal
	told    string
	attempt attempt
	terms   string
	// labelled gives the action a label, and makes the channel a private one of its readers.
	labelled bool
	// about makes the request and returns its ID and card, if it is not the usual one.
	about func(*rig.Rig) (string, slacksim.Message)
	// all comes once every route is open.
	all func(*testing.T, *rig.Rig, []attempt)
}{
	{want: approvals.UnknownPerson, told: "not in Countersign's directory", all: func(_ *testing.T, r *rig.Rig, _ []attempt) {
		reconfigure(r, "finance1@example.com, slack: U0FINANCE1", "someone@example.com, slack: U0SOMEONEELSE")
	}},
	{want: approvals.Deactivated, all: func(t *testing.T, r *rig.Rig, _ []attempt) {
		require.NoError(t, r.Sim.Deactivate(r.Context(), rig.Finance1))
	}},
	{want: approvals.NotAPerson, told: "Only people can decide", attempt: attempt{account: service}},
	{want: approvals.NoSuchRequest, told: "no request with that ID", attempt: attempt{ref: "0123456789"}},
	{want: approvals.AmbiguousID, told: "More than one request", attempt: attempt{ref: "000000"}, all: plantTwinIDs},
	{want: approvals.Malformed, told: "not understood", attempt: attempt{reason: strings.Repeat("x", approvals.MaxReason+1)}},
	{want: approvals.AlreadySettled, told: "already denied", all: func(_ *testing.T, r *rig.Rig, all []attempt) {
		for _, a := range all {
			r.Click(rig.Lead2, a.card, "Deny")
			r.ThreadOf(a.card).Wait(rig.Card, "Denied")
		}
	}},
	{want: approvals.NoGrant, told: "offers no grant", attempt: attempt{choice: approvals.ApproveAndGrant}},
	{want: approvals.NotRequester, told: "Only someone who asked", attempt: attempt{choice: approvals.Cancel}},
	// lead1 is an admin too, and comes from a second account.
	{want: approvals.OwnRequest, told: "nobody may decide their own", attempt: attempt{account: rig.Lead1Alt}},
	{want: approvals.LacksRole, told: "do not hold a role", all: func(_ *testing.T, r *rig.Rig, _ []attempt) {
		reconfigure(r, "[finance1, finance2]", "[finance2]")
	}},
	{want: approvals.RolesUnknown, told: "held back", attempt: attempt{choice: approvals.Deny}, all: func(_ *testing.T, r *rig.Rig, _ []attempt) {
		for _, method := range []string{"usergroups.list", "usergroups.users.list"} {
			r.Sim.Fail(method, slacksim.Fault{Times: slacksim.Always})
		}
		reconfigure(r, "[finance1, finance2]", "[group:S0FINANCE]")
	}},
	{want: approvals.AlreadyVoted, told: "already approved", all: func(_ *testing.T, r *rig.Rig, all []attempt) {
		for _, a := range all {
			r.Click(rig.Finance1, a.card, "Approve")
			r.ThreadOf(a.card).Wait(rig.Card, "1 of 2")
		}
	}},
	{want: approvals.DefinitionChanged, told: "definition changed", all: func(_ *testing.T, r *rig.Rig, _ []attempt) {
		reconfigure(r, "maxLength: 8000", "maxLength: 9000")
	}},
	{want: approvals.CannotAsk, told: "takes no questions", attempt: attempt{choice: approvals.Ask, reason: "Why?"}, about: outsideRequest},
	{
		want: approvals.TooManyQuestions, told: "which is the limit", attempt: attempt{choice: approvals.Ask, reason: "Why?"},
		all: func(t *testing.T, r *rig.Rig, all []attempt) {
			for _, a := range slices.Repeat(all, 10) {
				require.NoError(t, r.Sim.Command(r.Context(), rig.Lead2, rig.Channel, "/countersign ask "+a.id+" Why?"))
			}
		},
	},
	{want: approvals.NotDelivered, told: "has not been shown yet"},
	{want: approvals.SignInRequired, told: "needs a fresh sign-in", terms: ", sign_in: 5m"},
	{want: approvals.ReasonRequired, told: "needs a reason", terms: ", reason: required"},
	{want: approvals.PartOfPlan, told: "Decide the plan", about: stepOfPlan},
	{want: approvals.NotOffered, told: "cannot be undone from here", attempt: attempt{choice: approvals.Undo}},
	{want: approvals.BadValues, told: "Nothing was left out", attempt: attempt{choice: approvals.LeaveOut, item: "2"}, about: planOfOneStep},
	{
		want: approvals.NotProposed, told: "already has that priority",
		attempt: attempt{account: rig.Lead1Alt, choice: approvals.Accept}, about: suggestionThatChangesNothing,
	},
	{want: approvals.NotReader, told: "only for the readers of pay", labelled: true, all: func(_ *testing.T, r *rig.Rig, _ []attempt) {
		reconfigure(r, "readers: [leads, finance]", "readers: [leads]")
	}},
}

func TestEveryRefusalIsTheSameOnEveryRoute(t *testing.T) {
	t.Parallel()
	for _, c := range refusals {
		t.Run(string(c.want), func(t *testing.T) {
			t.Parallel()
			able := slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return r.cannot[c.want] != "" })
			require.Greater(t, len(able), 1)
			r, console := newRoutesRig(t, c.terms, c.labelled)
			var attempts []attempt
			var decide []func() string
			for _, route := range able {
				a := c.attempt
				a.answered, a.console = c.told != "", console
				if c.about != nil {
					a.id, a.card = c.about(r)
				} else {
					a.id, a.card = request(t, r, c.want != approvals.NotDelivered)
				}
				a.account, a.choice, a.ref = cmp.Or(a.account, rig.Finance1), cmp.Or(a.choice, approvals.Approve), cmp.Or(a.ref, a.id)
				attempts, decide = append(attempts, a), append(decide, route.open(t, r, a))
			}
			if c.all != nil {
				c.all(t, r, attempts)
			}
			var want, got []string
			for i, route := range able {
				assert.Contains(t, decide[i](), c.told, route.name)
				r.Bot.WaitLog(`"route":"` + route.name + `"`)
				want = append(want, fmt.Sprint(route.name, " ", c.want))
			}
			for _, record := range r.Audit("decision_refused") {
				got = append(got, record.Route+" "+record.Refusal)
			}
			assert.Equal(t, want, got)
			assert.Equal(t, "low", r.Priority("TKT-1"))
		})
	}
}

// Without this, a route that refused everything would pass the table.
func TestADecisionCountsOnEveryRouteAndSettlesTheCard(t *testing.T) {
	t.Parallel()
	r, console := newRoutesRig(t, "", false)
	for _, route := range routes {
		r.Exec("UPDATE tickets SET priority = 'low' WHERE id = 'TKT-1'")
		a := attempt{account: rig.Finance1, choice: approvals.Approve, reason: "By " + route.name, console: console}
		a.id, a.card = request(t, r, true)
		a.ref = a.id
		r.Click(rig.Lead2, a.card, "Approve")
		r.ThreadOf(a.card).Wait(rig.Card, "1 of 2")
		route.open(t, r, a)()
		r.ThreadOf(a.card).Wait(rig.Card, "Applied", "Approved by lead2, finance1")
	}
}

func TestTheTableHasEveryRefusal(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("../../../approvals/refusal.go")
	require.NoError(t, err)
	var declared, tried []string
	for _, match := range regexp.MustCompile(`Refusal = "(\w+)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, string(match[1]))
	}
	for _, c := range refusals {
		tried = append(tried, string(c.want))
	}
	assert.Equal(t, declared, tried)
}

func newRoutesRig(t *testing.T, terms string, labelled bool) (*rig.Rig, *rig.Console) {
	r := rig.New(t, rig.Options{
		Stopped: true,
		Edits:   rig.WithAPI("{by: [leads], expires: 72h", twoOfThree+terms, "people:\n", "people:\n  alerts: {bot: "+service+"}\n"),
		Workspace: func(c *slacksim.Config) {
			if c.Users = append(c.Users, slacksim.User{ID: service, Name: "alerts"}); labelled {
				c.Channels[0].Kind, c.Channels[0].Members = slacksim.Private, []string{rig.Lead1, rig.Lead2, rig.Finance1, rig.Finance2}
			}
		},
	})
	if labelled {
		r.Edit("\nactions:", "\nlabels:\n  pay: {readers: [leads, finance]}\nactions:", "  set_priority:\n", "  set_priority:\n    label: pay\n")
	}
	console := r.WithConsole(false)
	r.Start()
	return r, console
}

// request returns a new request's ID, and its card or else the message that asked.
func request(t *testing.T, r *rig.Rig, delivered bool) (string, slacksim.Message) {
	const ask = "set_priority ticket_id=TKT-1 priority=high"
	if delivered {
		thread := r.Ask(rig.Lead1, ask)
		card := thread.Wait(rig.Card)
		thread.Drain(rig.Lead1) // by now the card is recorded as delivered
		return rig.RequestID(card), card
	}
	root := r.Sim.Record(slacksim.Post{User: rig.Lead1, Channel: rig.Channel, Text: r.Mention(ask)})
	posted := make(chan string, 1)
	r.Sim.Fail("chat.postMessage", slacksim.Fault{Times: 1000, Hold: t.Context().Done(), Match: func(c slacksim.Call) bool {
		if c.ThreadTS != root.TS || c.EventType() != rig.Card {
			return false
		}
		select {
		case posted <- regexp.MustCompile(`[0-9A-Z]{26}`).FindString(c.Text):
		default:
		}
		return true
	}})
	require.NoError(t, r.Sim.Redeliver(r.Context(), root))
	select {
	case id := <-posted:
		return id, root
	case <-r.Context().Done():
		require.FailNow(t, "no card was posted")
		return "", root
	}
}

// reconfigure restarts, so that routes which do not look at the file have the change too.
func reconfigure(r *rig.Rig, pairs ...string) {
	r.Edit(pairs...)
	r.Restart()
}

// A twin is an entry in the index of IDs by their tails. Chance would take some 40,000
// requests to make two share six characters.
type twin struct {
	Request string `json:"request"`
}

func (t twin) Key() string    { return "000000" + t.Request }
func (twin) Lock() store.Lock { return "twins" }

func plantTwinIDs(_ *testing.T, r *rig.Rig, all []attempt) {
	r.Tamper(twin{}.Lock(), func(tx *store.Tx) {
		for _, a := range all {
			store.Table[twin]("approvals.tails").Put(tx, twin{a.id})
		}
	})
	r.Start()
}
