package proof

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// wording is how the server and the agent state each state.
var wording = map[string]struct{ server, agent string }{
	"pending":   {"Waiting for approval", "is waiting"},
	"held":      {"On hold.", ""},
	"approved":  {"In progress.", "is still running"},
	"applied":   {"Applied.", "was applied"},
	"denied":    {"Denied by", "was denied"},
	"cancelled": {"Cancelled by", "was cancelled"},
	"expired":   {"Expired.", "expired before"},
	"stale":     {"Stale.", "was not applied (stale)"},
	"refused":   {"Refused.", "was not applied (refused)"},
	"failed":    {"Failed.", "was not applied (failed)"},
	"unknown":   {"Outcome unknown.", "has an unknown outcome"},
	"scheduled": {"Scheduled.", ""},
	"partial":   {"Partly applied.", "was applied in part"},
}

var outcomes = []string{"applied", "denied", "cancelled", "expired", "stale", "refused", "failed", "unknown"}

// lifeCycle is every story that the log may tell of a request once the bot is at rest.
var lifeCycle = stories(`
	proposed` + votes + `( decision denied| decision cancelled| expired| stale)?|
	(proposed` + votes + ` decision|allowed)( scheduled released)?( running not_sent| held released)*(
		( held| scheduled)( expired| stale| decision denied| decision cancelled)?|` + ends + `
	)`)

// A step also waits for the rest of its item, and ends with it.
var stepLifeCycle = stories(`
	(proposed|allowed)( decision| reopened| scheduled| held| released| running not_sent)*(
		 decision (denied|cancelled|left_out)| expired| skipped|` + ends + `
	)?`)

var planLifeCycle = stories(`(proposed|allowed)( decision)*( applied| partial| denied| cancelled| expired| stale| refused| failed)?`)

const (
	votes = `( decision|( scheduled| scheduled released held| held) reopened)*`
	ends  = ` applied| refused| stale| failed|
		 running( repeated)*( applied| failed| unknown( decision)? applied| unknown( decision)? failed| unknown)`
)

func stories(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.NewReplacer("\n", "", "\t", "").Replace(pattern) + `)$`)
}

// A dossier is all that Slack, the targets and the log hold on one ask.
type dossier struct {
	*ask
	proposals, refusals []rig.AuditRecord
	story               []rig.AuditRecord // of its request, without refused decisions, grants, edits and what followed it
	cards, notices      []slacksim.Message
	payments            []payment
	policyVersion       string // the one that it was last judged under
}

func (d *dossier) last() rig.AuditRecord { return d.story[len(d.story)-1] }

func (d *dossier) state() string {
	if len(d.story) == 0 {
		return "no request"
	}
	if event := d.last().Event; event != "proposed" && event != "decision" && event != "reopened" {
		return event
	}
	return "pending"
}

func (d *dossier) hasSuggestion() bool {
	return slices.ContainsFunc(d.story, func(r rig.AuditRecord) bool { return r.Choice == "suggest" })
}

func (d *dossier) events() string {
	var events []string
	for _, r := range d.story {
		events = append(events, r.Event)
	}
	return strings.Join(events, " ")
}

// evidence is what the checker reads. None of it comes from the bot's own records.
type evidence struct {
	log       []rig.AuditRecord
	byRef     map[string]*dossier
	byRequest map[string]*dossier
	threads   map[string][]*dossier // by root, in the order asked
}

func (w *world) gather() evidence {
	e := evidence{w.AuditLog(), map[string]*dossier{}, map[string]*dossier{}, map[string][]*dossier{}}
	payments := w.payments()
	for _, a := range w.asks {
		e.byRef[a.Ref] = &dossier{ask: a, payments: payments[a.Ref]}
		e.threads[a.root] = append(e.threads[a.root], e.byRef[a.Ref])
		delete(payments, a.Ref)
	}
	require.Empty(w.t, payments, "G5: payments that nobody asked for")

	refs := refBook{}
	refs.read(e.log)
	for _, r := range e.log {
		if isProposal(r) || r.Event == "proposal_refused" {
			d := e.byRef[refs.of(r)]
			require.NotNil(w.t, d, "G2: a proposal that nobody asked for: %+v", r)
			if r.Request == "" {
				d.refusals = append(d.refusals, r)
				continue
			}
			d.proposals, e.byRequest[r.Request] = append(d.proposals, r), d
		}
		if r.Request != "" && r.Event != "decision_refused" && !slices.Contains([]string{"revoke", "accept", "undo"}, r.Choice) && !strings.HasPrefix(r.Event, "grant_") {
			d := e.byRequest[r.Request]
			require.NotNil(w.t, d, "G11: a record of a request that was never proposed: %+v", r)
			if slices.Contains([]string{"proposed", "allowed", "rejudged", "reopened"}, r.Event) {
				d.policyVersion = r.PolicyVersion
			}
			assert.Equal(w.t, d.policyVersion, r.PolicyVersion, "G11: the policy version of %s when %s", d.Ref, r.Event)
			endsSuggestion := r.Event == "decision" && r.Choice == "deny" && d.state() == "denied" && d.hasSuggestion()
			if r.Event != "rejudged" && !endsSuggestion {
				d.story = append(d.story, r)
			}
		}
	}
	for root := range e.threads {
		for _, m := range w.Sim.Thread(rig.Channel, root) {
			switch d := e.byRequest[subject(m)]; {
			case m.Metadata.EventType == rig.Card:
				require.NotNil(w.t, d, "G7: a card with no request: %v", m)
				d.cards = append(d.cards, m)
			case m.Metadata.EventType == rig.Notice && d != nil:
				d.notices = append(d.notices, m)
			}
		}
	}
	return e
}

func isProposal(r rig.AuditRecord) bool { return r.Event == "proposed" || r.Event == "allowed" }

// A refBook holds the ref of each request, by its ID.
type refBook map[string]string

func (b refBook) read(log []rig.AuditRecord) {
	for _, r := range log {
		if isProposal(r) && r.Action != planAction {
			if b[r.Request] = orderOf(r).Ref; r.Step == 1 {
				b[r.Plan] = planRef(b[r.Request])
			}
		}
	}
}

var refPattern = regexp.MustCompile(`REF-\d+`)

// of returns the ref that a record is about. A refused proposal has no ID.
func (b refBook) of(r rig.AuditRecord) string {
	switch {
	case r.Request != "":
		return b[r.Request]
	case r.Action == planAction:
		return planRef(refPattern.FindString(string(r.Arguments)))
	}
	return orderOf(r).Ref
}

func orderOf(r rig.AuditRecord) (o order) {
	_ = json.Unmarshal(r.Arguments, &o) // a record without one matches no ask
	return o
}

func versionOf(r rig.AuditRecord) int {
	facts := struct{ Payee struct{ Version int } }{}
	facts.Payee.Version = -1
	_ = json.Unmarshal(r.Facts, &facts) // a record without it matches no payment
	return facts.Payee.Version
}
