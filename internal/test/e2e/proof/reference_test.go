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
	now      time.Duration
	roles    map[string][]string
	edits    map[edit]int // how many of each kind the action has had
	paused   bool
	versions [payees]int
	talks    []*talk
	requests []*request

	expected []string
}

// A talk is a thread.
type talk struct {
	root, owner         string
	invited, requesters []string
	live                bool
	active              time.Duration
}

type request struct {
	order
	talk                       *talk
	state                      string // empty if it was refused as a proposal
	version                    int    // of its payee
	staleByEdit                bool
	deciders                   []string // as its card names them
	quorum                     int
	requesters, votes          []string
	created, approved, applied time.Duration

	giver      string // of its grant, while that is live
	gaveGrant  bool
	grantGiven time.Duration
	grantUsed  int
}

func (r *request) open() bool { return r.state == "pending" || r.state == "held" }

func newReference() *reference {
	return &reference{edits: map[edit]int{}, roles: map[string][]string{
		"support": {"support1", "support2", "lead1"}, "finance": {"finance1", "finance2", "lead1"}, "leads": {"lead1"},
	}}
}

func (m *reference) holds(person, role string) bool { return slices.Contains(m.roles[role], person) }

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
func (m *reference) ask(person string, t *talk, o order) (heard bool) {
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
	r := &request{order: o, talk: t, version: m.versions[o.Payee], requesters: slices.Clone(t.requesters), created: m.now}
	if m.propose(r); r.state == "" {
		m.audit("proposal_refused", o.Ref)
	} else {
		m.requests = append(m.requests, r)
	}
	return true
}

func (m *reference) count(match func(*request) bool) (n int) {
	for _, r := range m.requests {
		if match(r) {
			n++
		}
	}
	return n
}

func frozen(version int) bool { return version%3 == 2 }

func (m *reference) propose(r *request) {
	spent := m.count(func(o *request) bool { return o.open() || o.state == "applied" && m.now < o.applied+budgetWindow })
	switch {
	case m.paused, r.Amount > large, frozen(r.version):
		return
	case r.Amount > medium:
		r.quorum = m.largeQuorum()
	case r.Amount > small || spent >= budgetLimit:
		r.quorum = 1
	}
	switch grant := m.grantFor(r); {
	case grant != nil:
		r.votes = []string{grant.giver}
		if grant.grantUsed++; grant.grantUsed == grantUses {
			m.endGrant(grant, "")
		}
		fallthrough
	case r.quorum == 0:
		m.audit("allowed", r.Ref)
		m.execute(r)
	case m.count(func(o *request) bool { return o.talk == r.talk && o.open() }) < maxOpen && m.enough(r, m.roles["finance"]):
		r.state, r.deciders = "pending", m.counted(r, m.roles["finance"])
		m.audit("proposed", r.Ref)
	}
}

// counted returns, in order, those of people who may approve r.
func (m *reference) counted(r *request, people []string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(people)), func(p string) bool { return !m.holds(p, "finance") || slices.Contains(r.requesters, p) })
}

func (m *reference) enough(r *request, people []string) bool {
	return len(m.counted(r, people)) >= r.quorum
}

func (m *reference) execute(r *request) {
	switch version := m.versions[r.Payee]; {
	case m.paused:
		r.state = "held"
		m.audit("held", r.Ref)
	case frozen(version):
		m.settle(r, "refused", "")
	case version != r.version:
		m.settle(r, "stale", "")
	default:
		r.applied = m.now
		m.settle(r, "applied", "")
	}
}

func (m *reference) settle(r *request, state, person string) {
	r.state = state
	m.audit(state, r.Ref, person)
	m.wake(r.talk)
}

func (m *reference) String() string {
	return fmt.Sprintf("at %v, roles %v, edits %v, paused %v", m.now, m.roles, m.edits, m.paused)
}
