package approvals

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

var (
	requests     = store.Table[record]("approvals.requests")
	tails        = store.Table[tail]("approvals.tails")
	openRequests = store.Table[openRequest]("approvals.open")
	reservations = store.Table[reservation]("approvals.reservations")
	definitions  = store.Table[frozenDefinition]("approvals.definitions")
)

// A record is a request as stored.
type record struct {
	// Frozen at the proposal.
	ID            string            `json:"id"`
	Thread        string            `json:"thread"`
	Session       string            `json:"session"`
	Action        string            `json:"action"`
	PolicyVersion string            `json:"policy_version"` // a key of definitions
	Target        string            `json:"target,omitempty"`
	Remote        bool              `json:"remote,omitzero"`
	RedeemWithin  int64             `json:"redeem_within,omitzero"` // milliseconds; set if there is no back end
	Outside       string            `json:"outside,omitempty"`
	Token         string            `json:"token,omitempty"` // the ID of Outside's credential
	Arguments     json.RawMessage   `json:"arguments"`
	Facts         json.RawMessage   `json:"facts"`
	OnceKey       string            `json:"once_key,omitempty"`
	Queue         string            `json:"queue,omitempty"` // the value of one_at_a_time
	Card          Card              `json:"card"`
	Requesters    []identity.Person `json:"requesters"`
	Others        []string          `json:"others,omitempty"`
	Channel       string            `json:"channel,omitempty"`
	Charges       []charge          `json:"charges,omitempty"`
	Budgets       []Total           `json:"budgets,omitempty"`
	Rule          int               `json:"rule"`
	NeedsReason   bool              `json:"needs_reason,omitzero"`
	NeedsSignIn   bool              `json:"needs_sign_in,omitzero"`
	Reach         Reach             `json:"reach,omitzero"`
	Precedent     *Precedent        `json:"precedent,omitempty"`
	Under         string            `json:"under,omitempty"` // the request whose grant authorised this one
	Created       time.Time         `json:"created"`

	// Escalation widens these.
	Needs    []Need            `json:"needs,omitempty"`
	Deciders []identity.Person `json:"deciders,omitempty"`

	Expires    time.Time   `json:"expires,omitzero"`
	RemindAt   []time.Time `json:"remind_at,omitempty"` // those still to come
	Reminders  int         `json:"reminders,omitzero"`
	Escalation Escalation  `json:"escalation,omitzero"`

	State     State           `json:"state"`
	Revision  int             `json:"revision"`
	Delivered bool            `json:"delivered,omitzero"`
	Votes     []Vote          `json:"votes,omitempty"`
	Questions []Vote          `json:"questions,omitempty"`
	Grant     *grant          `json:"grant,omitempty"`
	Held      bool            `json:"held,omitzero"`    // by a pause, with proof that nothing was applied
	Listed    []string        `json:"listed,omitempty"` // the lists that it is on
	Started   time.Time       `json:"started,omitzero"` // of the first call, while running
	Repeats   int             `json:"repeats,omitzero"`
	Settled   time.Time       `json:"settled,omitzero"`
	Closing   *Vote           `json:"closing,omitempty"`
	Reason    string          `json:"reason,omitempty"`
	Changes   []Change        `json:"changes,omitempty"`
	Result    json.RawMessage `json:"result,omitzero"`
	Summary   []Span          `json:"summary,omitempty"`

	lapsed []charge // other requests', met while its budgets were added up
}

func (r record) Key() string      { return r.ID }
func (r record) Lock() store.Lock { return ThreadLock(r.Thread) }

// locks are all that any change to the request needs.
func (r record) locks() []store.Lock {
	locks := []store.Lock{r.Lock(), r.lane().Lock}
	if r.OnceKey != "" {
		locks = append(locks, r.reservation().Lock())
	}
	if len(r.Charges) > 0 {
		locks = append(locks, r.Charges[0].Lock())
	}
	return locks
}

// lane is where the request is executed: alone, or behind others in its queue.
func (r record) lane() store.Lane {
	if r.Queue != "" {
		return store.Lane{Lock: store.Lock("queue/" + digest(r.Queue)), Name: "execute"}
	}
	return store.Lane{Lock: r.Lock(), Name: "execute/" + r.ID}
}

// digest makes a key of a value of any length.
func digest(value string) string {
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:])
}

func (r record) view() Request {
	if r.State == running {
		r.State = Approved
	}
	return Request{
		ID: r.ID, Thread: r.Thread, Action: r.Action, PolicyVersion: r.PolicyVersion,
		State: r.State, Revision: r.Revision, Card: r.Card, Writes: r.Target != "",
		Session: r.Session, Created: r.Created, Arguments: r.Arguments, Requesters: r.Requesters, Others: r.Others,
		Rule: r.Rule, Budgets: r.Budgets, Precedent: r.Precedent, Grant: r.Grant.view(), Under: r.Under,
		Needs: r.Needs, NeedsReason: r.NeedsReason, NeedsSignIn: r.NeedsSignIn, Deciders: r.Deciders, Reach: r.Reach,
		Votes: r.Votes, Questions: r.Questions, Expires: r.Expires, Reminders: r.Reminders, Escalation: r.Escalation, Held: r.Held,
		Outside: r.Outside, HandsOver: r.RedeemWithin > 0,
		Settled: r.Settled, Reason: r.Reason, Closing: r.Closing, Changes: r.Changes, Result: r.Result, Summary: r.Summary,
	}
}

// An openRequest indexes, by thread, a request that is not settled.
type openRequest struct {
	Thread  string `json:"thread"`
	Request string `json:"request"`
}

func (o openRequest) Key() string      { return o.Thread + "/" + o.Request }
func (o openRequest) Lock() store.Lock { return ThreadLock(o.Thread) }

// A reservation holds a once_per value from the proposal on.
type reservation struct {
	Slot    string `json:"slot"`
	Request string `json:"request"`
}

func (r reservation) Key() string      { return r.Slot }
func (r reservation) Lock() store.Lock { return store.Lock("once/" + r.Slot) }

func (r record) reservation() reservation {
	return reservation{r.Action + "/" + digest(r.OnceKey), r.ID}
}

// A frozenDefinition is kept once for all the requests made under it.
type frozenDefinition struct {
	Version    string          `json:"version"`
	Definition json.RawMessage `json:"definition"`
}

func (d frozenDefinition) Key() string      { return d.Version }
func (d frozenDefinition) Lock() store.Lock { return store.Lock("definition/" + d.Version) }
