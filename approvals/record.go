package approvals

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/card"
	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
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

// A record is a request as stored. Its parts are stored as one flat object.
type record struct {
	frozen
	terms
	progress

	balances    []*balance // as read while its budgets were added up
	newDeciders []string   // only while a change to them is published
	steps       []*record  // of a plan, once they have been read
	assessed    assessment // only while it is proposed
	parcel      *Parcel    // only while it is settled
}

// frozen is the part of a request that is fixed at its proposal.
type frozen struct {
	ID           string            `json:"id"`
	Thread       string            `json:"thread"`
	Session      string            `json:"session"`
	Action       string            `json:"action"`
	Target       string            `json:"target,omitempty"`
	Remote       bool              `json:"remote,omitzero"`
	RedeemWithin int64             `json:"redeem_within,omitzero"` // milliseconds; set if there is no back end
	Outside      string            `json:"outside,omitempty"`
	Token        string            `json:"token,omitempty"` // the ID of Outside's credential
	Arguments    json.RawMessage   `json:"arguments"`
	Facts        json.RawMessage   `json:"facts"`
	FactForms    policy.Forms      `json:"fact_forms,omitzero"`
	OnceKey      string            `json:"once_key,omitempty"`
	Queue        string            `json:"queue,omitempty"` // the value of one_at_a_time
	Card         Card              `json:"card"`
	Requesters   []identity.Person `json:"requesters"`
	Others       []string          `json:"others,omitempty"`
	Channel      string            `json:"channel,omitempty"`
	Charges      []charge          `json:"charges,omitempty"`
	Budgets      []Total           `json:"budgets,omitempty"`
	Reach        Reach             `json:"reach,omitzero"`
	Precedent    *Precedent        `json:"precedent,omitempty"`
	Under        string            `json:"under,omitempty"` // the request whose grant authorised this one
	Created      time.Time         `json:"created"`
	Prompt       *Prompt           `json:"prompt,omitempty"`
	UndoOf       string            `json:"undo_of,omitempty"`
	Read         policy.Read       `json:"read,omitzero"`
	Planted      []planted         `json:"planted,omitempty"`
	Asker        identity.Person   `json:"asker,omitzero"`
	// ResultAccount is that of the person in its ResultDelivery.
	ResultAccount identity.Account `json:"result_account,omitempty"`

	// A plan has Items, the IDs of its steps, and a step has a Place. OtherLocks are those of the
	// steps that a change to either can reach.
	Items      [][]string   `json:"items,omitempty"`
	Place      *place       `json:"place,omitempty"`
	OtherLocks []store.Lock `json:"other_locks,omitempty"`
	// Amounts are what the card of a step shows as money.
	Amounts []card.Amount `json:"amounts,omitempty"`
}

// terms are what policy asks of a request. An edit or an escalation can change them.
type terms struct {
	// PolicyVersion is the one that it was last judged under. ProposedUnder is set once that
	// has changed. The version of the proposal is a key of definitions.
	PolicyVersion string `json:"policy_version"`
	ProposedUnder string `json:"proposed_under,omitempty"`
	Rule          int    `json:"rule"`

	Needs        []Need            `json:"needs,omitempty"`
	Deciders     []identity.Person `json:"deciders,omitempty"`
	NeedsReason  bool              `json:"needs_reason,omitzero"`
	NeedsSignIn  bool              `json:"needs_sign_in,omitzero"`
	SignInWithin int64             `json:"sign_in_within,omitzero"` // milliseconds
	Expires      time.Time         `json:"expires,omitzero"`
	Escalation   Escalation        `json:"escalation,omitzero"`
	Grant        *grant            `json:"grant,omitempty"`
	Window       window            `json:"window,omitzero"`
	NotBefore    time.Time         `json:"not_before,omitzero"`

	Shared sharedTerms `json:"shared,omitzero"`
	// Borrows is set on a step that its rule allows, in a plan that needs people. It waits for
	// any one decider of the other steps.
	Borrows bool `json:"borrows,omitzero"`

	// NeedsConfirming is set while it waits although an edit has made its votes enough.
	NeedsConfirming bool `json:"needs_confirming,omitzero"`

	// Follows is set if its deciders follow unbound facts. Named then holds whom each `people`
	// expression named when those were last read.
	Follows bool                `json:"follows,omitzero"`
	Named   map[string][]string `json:"named,omitempty"`
}

// progress is what has happened to a request.
type progress struct {
	// Only [Service.move] sets these.
	State      State     `json:"state"`
	Held       bool      `json:"held,omitzero"`
	Waits      phase     `json:"waits,omitempty"` // scheduled or standby
	WasUnknown bool      `json:"was_unknown,omitzero"`
	Cause      cause     `json:"cause,omitempty"`
	ApprovedAt time.Time `json:"approved_at,omitzero"`
	Started    time.Time `json:"started,omitzero"` // of the first call, while running
	Settled    time.Time `json:"settled,omitzero"`

	Revision  int          `json:"revision"`
	Delivered bool         `json:"delivered,omitzero"`
	Listed    []string     `json:"listed,omitempty"`    // the lists that it is on
	RemindAt  []time.Time  `json:"remind_at,omitempty"` // those still to come
	Reminders int          `json:"reminders,omitzero"`
	Votes     []Vote       `json:"votes,omitempty"`
	Uncounted []string     `json:"uncounted,omitempty"` // people whose votes stopped counting
	Questions []Vote       `json:"questions,omitempty"`
	Delay     delay        `json:"delay,omitempty"`
	Repeats   int          `json:"repeats,omitzero"`
	RunAt     time.Time    `json:"run_at,omitzero"`
	RunBy     time.Time    `json:"run_by,omitzero"`
	Plan      planProgress `json:"plan,omitzero"`

	Closing *Vote           `json:"closing,omitempty"`
	Reason  string          `json:"reason,omitempty"` // for people; no code depends on it
	Changes []Change        `json:"changes,omitempty"`
	Result  json.RawMessage `json:"result,omitzero"`
	Summary []Span          `json:"summary,omitempty"`
	// ResultDelivery has its recipient from the proposal on.
	ResultDelivery ResultDelivery `json:"result_delivery,omitzero"`
	// FactsAtWrite are what the earlier steps of its transaction left. They are kept for an undo.
	FactsAtWrite json.RawMessage `json:"facts_at_write,omitzero"`

	// A suggestion, or else an undo, is on offer until OfferUntil. FollowUp is the request that took it up.
	Suggestion *Suggestion `json:"suggestion,omitempty"`
	OfferUntil time.Time   `json:"offer_until,omitzero"`
	FollowUp   string      `json:"follow_up,omitempty"`
	Undone     bool        `json:"undone,omitzero"`
}

func (r record) writes() bool { return r.Target != "" }

// gated reports whether r was put to people, and so has a card.
func (r record) gated() bool { return len(r.Needs) > 0 && r.Under == "" }

func (r record) inputs() (in Inputs, err error) {
	if in.values.Args, err = jsonvalue.ParseObject(r.Arguments); err == nil {
		in.values.Facts, err = jsonvalue.ParseObject(r.Facts)
	}
	if err == nil {
		err = in.values.SetForms(r.FactForms)
	}
	if err != nil {
		return in, fmt.Errorf("request %s is damaged: %w", r.ID, err)
	}
	return in, nil
}

func (r record) Key() string      { return r.ID }
func (r record) Lock() store.Lock { return ThreadLock(r.Thread) }

// locks are all that any change to the request needs.
func (r record) locks() []store.Lock {
	return slices.Concat([]store.Lock{r.Lock()}, r.ownLocks(), r.OtherLocks)
}

// ownLocks guard what r shares with other threads.
func (r record) ownLocks() (locks []store.Lock) {
	if r.Queue != "" {
		locks = append(locks, r.lane().Lock)
	}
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
