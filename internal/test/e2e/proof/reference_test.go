package proof

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The limits in the configuration, stated again.
const (
	expiry, grantLife, idleEnd, budgetWindow = 100 * time.Minute, time.Hour, 180 * time.Minute, 140 * time.Minute

	grantUses, maxOpen, budgetLimit = 2, 3, 4
)

// A reference is the manual as a program: one step at a time, with no store, job or Slack,
// and no line shared with the product. Each step says what it adds to the audit log.
type reference struct {
	began    time.Time
	now      time.Duration // since then
	roles    map[string][]string
	edits    map[edit]int // how many of each kind the action has had
	paused   bool
	versions [payees]int
	talks    []*talk
	requests []*request // with plans, and without their steps

	expected []string
}

// A talk is a thread.
type talk struct {
	root, owner         string
	invited, requesters []string
	live                bool
	active              time.Duration
}

// A request may be a plan, or a step of one.
type request struct {
	order
	action                     string
	talk                       *talk
	state                      string // empty if it was refused as a proposal
	version                    int    // of its payee
	staleByEdit                bool
	deciders                   []string // as its card names them
	quorum                     int
	roles                      []string // that decide it
	requesters, votes          []string
	created, approved, applied time.Duration
	expires                    time.Duration

	items [][]*request // of a plan
	plan  *request     // of a step

	notBefore, runAt, runBy time.Duration
	inWindow                bool // its rule has one
	timed                   bool // runAt and runBy have been worked out since its approval

	suggestion *suggestion
	suggested  int // how many suggestions in a row led to it

	giver      string // of its grant, while that is live
	gaveGrant  bool
	grantGiven time.Duration
	grantUsed  int
}

func (r *request) open() bool { return r.state == "pending" || r.ready() }

// ready reports whether r is approved and has not begun. In the state "approved" it waits for its item.
func (r *request) ready() bool {
	return slices.Contains([]string{"approved", "scheduled", "held", "due"}, r.state)
}

func (r *request) offersGrant() bool { return r.action == pay && r.quorum == 1 }

func newReference(began time.Time) *reference {
	return &reference{began: began, edits: map[edit]int{}, roles: map[string][]string{
		"support": {"support1", "support2", "lead1"}, "finance": {"finance1", "finance2", "lead1"}, "leads": {"lead1"},
	}}
}

func (m *reference) holds(person, role string) bool { return slices.Contains(m.roles[role], person) }

func (m *reference) decides(person string, r *request) bool {
	return slices.ContainsFunc(r.roles, func(role string) bool { return m.holds(person, role) })
}

func (m *reference) audit(words ...string) { m.expected = append(m.expected, entry(words...)) }

// entry is an audit record in brief: its event, ref, person and refusal, where it has them.
func entry(words ...string) string {
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func (m *reference) leads(person string, t *talk) bool {
	return t.owner != "" && (m.holds(person, "leads") || person == t.owner && m.holds(person, "support"))
}

func (m *reference) standing(person string, t *talk) bool {
	return m.leads(person, t) || m.holds(person, "support") && (t.owner == "" || slices.Contains(t.invited, person))
}

func (m *reference) wake(t *talk) {
	if !t.live {
		m.audit("session_opened", t.owner)
	}
	t.live, t.active = true, m.now
}

// ask reports whether the agent hears the message.
func (m *reference) ask(person string, t *talk, a *ask) (heard bool) {
	if !m.standing(person, t) {
		m.audit("message_refused", person)
		return false
	}
	if t.owner == "" {
		t.owner = person
	}
	if m.wake(t); !slices.Contains(t.requesters, person) {
		t.requesters = append(t.requesters, person)
	}
	if r := m.newRequest(a, t, slices.Clone(t.requesters)); a.isPlan() {
		m.proposePlan(r)
	} else {
		m.propose(r)
	}
	return true
}

func (m *reference) newRequest(a *ask, t *talk, requesters []string) *request {
	r := &request{order: a.order, action: a.action, talk: t, version: m.versions[a.Payee], requesters: requesters, created: m.now, expires: m.now + expiry}
	if !a.notBefore.IsZero() {
		r.notBefore = a.notBefore.Sub(m.began)
	}
	for _, item := range a.items {
		var steps []*request
		for _, a := range item {
			step := m.newRequest(a, t, requesters)
			step.plan, step.notBefore, steps = r, r.notBefore, append(steps, step)
		}
		r.items = append(r.items, steps)
	}
	return r
}

func (m *reference) count(match func(*request) bool) int { return len(those(m.requests, match)) }

func those(all []*request, match func(*request) bool) []*request {
	return slices.DeleteFunc(slices.Clone(all), func(r *request) bool { return !match(r) })
}

func frozen(version int) bool { return version%3 == 2 }

// settle tells the agent nothing of a step.
func (m *reference) settle(r *request, state, person string) {
	r.state = state
	if m.audit(state, r.Ref, person); r.plan == nil {
		m.wake(r.talk)
	}
}

func (m *reference) String() string {
	return fmt.Sprintf("at %v, roles %v, edits %v, paused %v", m.now, m.roles, m.edits, m.paused)
}
