// Package event names every kind of record in the audit log. The names are stored, so
// none is ever changed or removed.
//
// To add an event, add its constant, put it in [All], and give it a row in docs/reference/audit-records.md.
package event

import (
	"fmt"
	"slices"
)

// A Name is the "event" field of an audit record.
type Name string

// Proposals and decisions.
const (
	Policy          Name = "policy"           // a policy version is used for the first time
	Proposed        Name = "proposed"         // a request is made that needs a person's approval
	Allowed         Name = "allowed"          // a request is made that needs no card
	ProposalRefused Name = "proposal_refused" // the schema, a rule, a pause or a limit stopped a proposal
	Decision        Name = "decision"         // a person's decision counts
	DecisionRefused Name = "decision_refused" // a person's decision does not count
)

// A request that is still open.
const (
	Reminded  Name = "reminded"  // its deciders are reminded
	Escalated Name = "escalated" // more people are asked to decide it
	Rejudged  Name = "rejudged"  // an edit or a fact has changed its policy version, deciders or votes
	Reopened  Name = "reopened"  // it had been approved, and needs people again
	Held      Name = "held"      // a pause or an undecided no holds it after its approval
	Scheduled Name = "scheduled" // it is approved, and waits for its time
	Released  Name = "released"  // that hold or that wait ends
	Running   Name = "running"   // a call to a back end with no ledger is about to be made
	Repeated  Name = "repeated"  // that call is about to be made again
	NotSent   Name = "not_sent"  // that call is known to have done nothing, and will be tried again
)

// How a request settles. Each has the name of the request's last state.
const (
	Applied       Name = "applied"       // it took effect
	Denied        Name = "denied"        // a decider said no
	Cancelled     Name = "cancelled"     // a requester withdrew it
	Expired       Name = "expired"       // its time ran out
	Undeliverable Name = "undeliverable" // its card could not be shown
	Refused       Name = "refused"       // policy said no
	Stale         Name = "stale"         // what was asked is no longer what would happen
	Failed        Name = "failed"        // it was tried, and certainly not applied
	Unknown       Name = "unknown"       // it may or may not have been applied
	Redeemed      Name = "redeemed"      // an outside agent took its signed approval
	Partial       Name = "partial"       // some steps of a plan were applied, and some were not
	LeftOut       Name = "left_out"      // a decider took a step's item out of its plan
	Skipped       Name = "skipped"       // a step was not applied, because another of its item was not
)

// After a request has settled.
const (
	OutcomeDisputed Name = "outcome_disputed" // a call's late answer contradicts the recorded outcome
	ResultSent      Name = "result_sent"      // its result was delivered to people, in place of the agent
	ResultNotSent   Name = "result_not_sent"  // that result was lost or dropped
)

// Grants and pauses.
const (
	GrantGiven   Name = "grant_given"   // a grant begins
	GrantEnded   Name = "grant_ended"   // a grant ends
	Paused       Name = "paused"        // an admin or a restore pauses actions
	Resumed      Name = "resumed"       // an admin ends a pause
	OrderRefused Name = "order_refused" // an order to pause or resume does not count
)

// Conversations.
const (
	SessionOpened     Name = "session_opened"     // a session or a continuation begins
	SessionEnded      Name = "session_ended"      // it ends
	Triggered         Name = "triggered"          // a service's post or a schedule opens a session
	TriggerRefused    Name = "trigger_refused"    // a service's post or a schedule's time is passed over
	TranscriptDeleted Name = "transcript_deleted" // retention has deleted a thread's conversation
	ThreadOpened      Name = "thread_opened"      // the server opens an outside agent's thread
	MessageRefused    Name = "message_refused"    // someone without standing addressed the bot
	Control           Name = "control"            // someone gave a command such as invite or stop
)

// API tokens.
const (
	TokenCreated Name = "token_created" // a token is made
	TokenRevoked Name = "token_revoked" // a token is ended
)

// What Slack says about who is who.
const (
	AccountPinned      Name = "account_pinned"      // an account is tied to a person of the directory
	AccountDeactivated Name = "account_deactivated" // an account is switched off
	AccountReactivated Name = "account_reactivated" // it is switched on again
	AccountDemoted     Name = "account_demoted"     // an account is no longer a full member
	AccountPromoted    Name = "account_promoted"    // it is a full member again
	GroupChanged       Name = "group_changed"       // a user group has other members
)

// The console and its sign-in provider.
const (
	SignedIn              Name = "signed_in"               // someone enters the console
	SignedOut             Name = "signed_out"              // someone leaves it in one browser
	SignedOutEverywhere   Name = "signed_out_everywhere"   // someone leaves it in every browser
	SignInPinned          Name = "sign_in_pinned"          // a provider's subject takes an e-mail address
	SignInRefused         Name = "sign_in_refused"         // a subject may not have the address that it came with
	SignInReset           Name = "sign_in_reset"           // an operator makes a subject give up its address
	AddressChanged        Name = "address_changed"         // a subject comes with another address
	AccountLinked         Name = "account_linked"          // a sign-in is linked to a Slack account
	LinkRefused           Name = "link_refused"            // an attempt to link them fails at its code
	AccountUnlinked       Name = "account_unlinked"        // the link ends
	ProviderGroupsChanged Name = "provider_groups_changed" // a sign-in has other groups
	ProviderGroupsLapsed  Name = "provider_groups_lapsed"  // a sign-in's groups are too old to count
	SteppedUp             Name = "stepped_up"              // a fresh sign-in for one request counts
	StepUpRefused         Name = "step_up_refused"         // it does not count
)

// The keys that sign approval tokens.
const (
	KeysCreated Name = "keys_created" // the first keys are made
	KeysRotated Name = "keys_rotated" // the next key takes over
	KeysRevoked Name = "keys_revoked" // all keys are replaced at once
)

// Restoring a backup.
const (
	Restored  Name = "restored"  // the store was restored
	Recovered Name = "recovered" // a target's ledger shows a write that the backup did not know
)

// All lists every event that any version has recorded.
var All = []Name{
	Policy, Proposed, Allowed, ProposalRefused, Decision, DecisionRefused,
	Reminded, Escalated, Rejudged, Reopened, Held, Scheduled, Released, Running, Repeated, NotSent,
	Applied, Denied, Cancelled, Expired, Undeliverable, Refused, Stale, Failed, Unknown, Redeemed, Partial, LeftOut, Skipped,
	OutcomeDisputed, ResultSent, ResultNotSent,
	GrantGiven, GrantEnded, Paused, Resumed, OrderRefused,
	SessionOpened, SessionEnded, Triggered, TriggerRefused, TranscriptDeleted, ThreadOpened, MessageRefused, Control,
	TokenCreated, TokenRevoked,
	AccountPinned, AccountDeactivated, AccountReactivated, AccountDemoted, AccountPromoted, GroupChanged,
	SignedIn, SignedOut, SignedOutEverywhere, SignInPinned, SignInRefused, SignInReset, AddressChanged, AccountLinked,
	LinkRefused, AccountUnlinked, ProviderGroupsChanged, ProviderGroupsLapsed, SteppedUp, StepUpRefused,
	KeysCreated, KeysRotated, KeysRevoked,
	Restored, Recovered,
}

// Check returns an error unless n is in [All].
func (n Name) Check() error {
	if !slices.Contains(All, n) {
		return fmt.Errorf("there is no event %.40q", n)
	}
	return nil
}

// MarshalText refuses a name that is not in [All]. So no record is written that an
// auditor could not search for.
func (n Name) MarshalText() ([]byte, error) { return []byte(n), n.Check() }
