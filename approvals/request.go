package approvals

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// A State is where a request stands, as people and agents see it. lifecycle.go lists
// every move between states.
type State string

// The states of a request.
const (
	Pending       State = "pending"       // waiting for people
	Approved      State = "approved"      // authorised, by votes or by a rule; the write is next or under way
	Applied       State = "applied"       // took effect, once
	Denied        State = "denied"        // a decider said no
	Expired       State = "expired"       // nobody decided in time
	Cancelled     State = "cancelled"     // a requester withdrew it
	Undeliverable State = "undeliverable" // its card could not be shown
	Refused       State = "refused"       // policy said no
	Stale         State = "stale"         // what was approved is no longer what would happen
	Failed        State = "failed"        // tried, and certainly not applied
	Unknown       State = "unknown"       // may or may not have been applied
	Redeemed      State = "redeemed"      // its token went to an outside agent, whose work the server does not see

	Partial State = "partial"  // a plan of which some steps were applied, and some were not
	LeftOut State = "left_out" // a step whose item a decider took out of its plan
	Skipped State = "skipped"  // a step that was not applied because another of its item was not
)

// storedRunning is Approved once the write may have begun. People and agents see no difference.
const storedRunning = State(running)

// Settled reports whether the server has finished with a request in this state.
func (s State) Settled() bool { return s != Pending && s != Approved && s != storedRunning }

// An Event is a kind of change to a request.
type Event string

// The events.
const (
	OnProposal   Event = "proposed"
	OnVote       Event = "voted"
	OnQuestion   Event = "asked" // the last of Questions
	OnReminder   Event = "reminded"
	OnEscalation Event = "escalated"
	OnHold       Event = "held"
	OnRelease    Event = "released"
	OnDelay      Event = "delayed"  // its target is not answering
	OnGrant      Event = "grant"    // its grant was used or has ended
	OnRejudged   Event = "rejudged" // whom it needs, or whose votes count, has changed
	OnSettled    Event = "settled"

	OnProgress     Event = "progress"      // its time has come or moved, or its steps have gone on
	OnStepsStopped Event = "steps_stopped" // someone said no to part of a plan, and the rest is not over
	OnFollowUp     Event = "follow_up"     // its Offer or its FollowUp has changed
	OnResult       Event = "result"        // its ResultDelivery has ended, or that of a step
)

// A Request is a read-only view of a stored request. Every surface draws from it.
type Request struct {
	ID            string
	Thread        string
	Session       string
	Action        string
	PolicyVersion string
	Created       time.Time
	State         State
	// Revision grows with every change that people should see.
	Revision  int
	Card      Card
	Arguments json.RawMessage
	// Writes is false for an action that only reads.
	Writes bool
	// Labels are those of its thread when it was proposed. It is only for their readers and auditors.
	Labels []string

	// Steps counts those of a plan, and is zero for any other request. Items holds them, except
	// in a list. The Card of a plan is the server's summary.
	Steps int
	Items [][]Request
	// Step is set if the request is part of a plan. [Config.Changed] hears of it only through
	// that, unless its outcome is or was [Unknown].
	Step *Step
	// Verdict is set only by [Service.Rehearse]. A step has its own.
	Verdict Verdict
	// Prompt is set if a person proposed it, and not an agent.
	Prompt *Prompt
	// UndoOf is the request that it undoes, even with values that a decider has changed. Its
	// arguments may then hold facts and its action may be any, so it is not for an agent to read.
	UndoOf string

	// Outside names the agent that proposed it, if that lives elsewhere. It cannot be asked questions.
	Outside string
	// HandsOver is set if the action has no back end; see [Service.Redeem].
	HandsOver bool

	Requesters []identity.Person
	// Asker is [Origin.Asker].
	Asker identity.Person
	// Others have directed the agent in this thread too, and may still decide.
	Others []string
	// Rule is the place, from 1, of the rule that matched the proposal.
	Rule      int
	Budgets   []Total
	Precedent *Precedent
	// Grant is the one that this request offers or gave. Under is the ID of the request
	// whose grant authorised this one; Votes are then that grant's.
	Grant *Grant
	Under string

	// Needs is empty if that rule allowed the request without asking anyone.
	Needs                    []Need
	NeedsReason, NeedsSignIn bool
	// Deciders could approve when it was last judged. Decide looks again.
	Deciders []identity.Person
	// NewDeciders names those of them who have yet to hear of it. It is set only with [OnRejudged].
	NewDeciders []string
	Reach       Reach
	Votes       []Vote
	// Questions were put to the agent by deciders. Each one's text is its Reason.
	Questions []Vote
	Expires   time.Time
	// Reminders counts the times that deciders were due a reminder, escalation included.
	Reminders  int
	Escalation Escalation
	// Held is set while a pause, or a no that cannot be decided yet, keeps an approved request
	// from running. Queued is set while one waits only for its turn. Both can still be stopped.
	Held, Queued bool
	// RunsAt is set if it must wait, once it is approved, for a plan's not_before or its rule's
	// Window. Scheduled is set while it does, and it can still be stopped.
	RunsAt    time.Time
	Window    *Window
	Scheduled bool

	// Settled is when it reached its state, if that is a settled one.
	Settled time.Time
	// Reason is the server's account of the state, where it needs one.
	Reason string
	// ActionChanged is set if it is stale because an admin changed what its action does.
	ActionChanged bool
	// SetAside is set if it failed because the server kept crashing while it ran.
	SetAside bool
	// Closing is the decision that denied, cancelled or resolved the request.
	Closing *Vote
	Changes []Change
	Result  json.RawMessage
	// Summary is the result in the words of the operator's template.
	Summary []Span
	// ResultDelivery is set if the result goes to people. There is then no Result and no Summary.
	ResultDelivery ResultDelivery

	// Suggestion came with the denial in Closing.
	Suggestion *Suggestion
	// Offer is [Accept] or [Undo], until OfferUntil. FollowUp is the request that someone then
	// proposed, and Undone is set once an undo has been applied.
	Offer      Choice
	OfferUntil time.Time
	FollowUp   string
	Undone     bool
}

// Gated reports whether the request was put to people, and so has a card.
func (r Request) Gated() bool { return len(r.Needs) > 0 && r.Under == "" }

// Redeemable reports whether the request waits, until it Expires, for its agent to redeem it.
func (r Request) Redeemable() bool { return r.HandsOver && r.State == Approved && !r.Scheduled }

func (r record) view() Request {
	state := r.State
	if state == storedRunning {
		state = Approved
	}
	v := Request{
		ID: r.ID, Thread: r.Thread, Action: r.Action, PolicyVersion: r.PolicyVersion,
		State: state, Revision: r.Revision, Card: r.Card, Writes: r.writes(), Labels: r.Read.Labels,
		Session: r.Session, Created: r.Created, Arguments: r.Arguments, Requesters: r.Requesters, Others: r.Others,
		Rule: r.Rule, Budgets: r.Budgets, Precedent: r.Precedent, Grant: r.Grant.view(), Under: r.Under,
		Needs: r.Needs, NeedsReason: r.NeedsReason, NeedsSignIn: r.NeedsSignIn, Deciders: r.Deciders, Reach: r.Reach,
		Votes: r.Votes, Questions: r.Questions, Expires: r.deadline(), Reminders: r.Reminders, Escalation: r.Escalation, Held: r.Held || r.Plan.Held,
		Outside: r.Outside, HandsOver: r.RedeemWithin > 0,
		NewDeciders: r.newDeciders, ActionChanged: r.Cause == actionChanged || r.Plan.ActionChanged, SetAside: r.Cause == keptCrashing || r.Plan.SetAside,
		Settled: r.Settled, Reason: r.Reason, Closing: r.Closing, Changes: r.Changes, Result: r.Result, Summary: r.Summary,
		Window: r.Window.view(), Scheduled: r.in(scheduled) || r.Plan.Scheduled, Prompt: r.Prompt, UndoOf: r.UndoOf,
		Suggestion: r.Suggestion, Offer: r.offer(), OfferUntil: r.OfferUntil, FollowUp: r.FollowUp, Undone: r.Undone,
		Asker: r.Asker, ResultDelivery: r.ResultDelivery,
	}
	v.Queued = r.in(queued, standby) || r.in(underway) && r.Plan.Ready && !v.Held && !v.Scheduled
	if r.RunAt.After(later(r.Created, r.ApprovedAt)) && (r.in(waiting) || v.Scheduled) || r.in(proposed) {
		v.RunsAt = r.RunAt
	}
	if r.isStep() {
		v.Step = &r.Place.Step
	}
	for _, item := range r.items() {
		v.Items = append(v.Items, mapSlice(item, func(step *record) Request { return step.view() }))
	}
	v.Steps = max(len(slices.Concat(r.Items...)), len(r.steps))
	return v
}

// A Vote is an accepted decision.
type Vote struct {
	Person  string           `json:"person"`
	Account identity.Account `json:"account"`
	Route   string           `json:"route"`
	Time    time.Time        `json:"time"`
	Reason  string           `json:"reason,omitempty"`
	// SignedIn is when the person last proved who they are, if the door knows.
	SignedIn time.Time `json:"signed_in,omitzero"`
	// Grants is set if they also gave the grant that the request offers.
	Grants bool `json:"grants,omitzero"`
	// Suggested is set if it was carried over from the suggestion that the request was made from.
	Suggested bool `json:"suggested,omitzero"`
}

// ThreadLock guards a thread and all of its requests.
func ThreadLock(thread string) store.Lock { return provenance.ThreadLock(thread) }
