package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// Inputs are what a back end may use: the arguments, which are checked, defaulted
// and canonical, and facts. A Source gets the facts read before its own. A Runner
// gets them as the approver saw them.
type Inputs struct {
	values policy.Inputs
}

// Get returns the argument NAME, or the fact at facts.NAME.FIELD…, as a bool, int64,
// float64, string, []any or map[string]any. It returns nil for what is not there.
func (in Inputs) Get(name string) any {
	path, isFact := strings.CutPrefix(name, "facts.")
	if !isFact {
		return in.values.Args[name]
	}
	var value any = in.values.Facts
	for step := range strings.SplitSeq(path, ".") {
		row, _ := value.(jsonvalue.Object)
		value = row[step]
	}
	return value
}

// Arguments returns the one value that is shown, hashed and run.
func (in Inputs) Arguments() json.RawMessage { return jsonvalue.Canonical(in.values.Args) }

// A Source reads one fact.
type Source interface {
	// Describe states what is read and from where, without secrets. It is part of
	// the policy version.
	Describe() string

	// Read returns the fact as JSON, or null if there is no such thing.
	Read(ctx context.Context, in Inputs) (json.RawMessage, error)
}

// A Runner carries out an action.
type Runner interface {
	// Describe states what is run and where, without secrets. It is part of the
	// policy version.
	Describe() string

	// Target names the system that is written. Unless the Runner is a [Remote], it is
	// a key of [Policy.Ledgers]. It is empty for an action that only reads.
	Target() string

	// Run applies e in one transaction of the target, which first claims the
	// request and its OnceKey in the target's ledger, then calls e.Check, then
	// writes. It returns Check's error as it is, after rolling back.
	//
	// Any error but those named in this file leaves the outcome open, and Run is
	// called again.
	Run(ctx context.Context, e Effect) (result json.RawMessage, err error)
}

// A Remote is a Runner whose target keeps no ledger, such as an API or a command.
//
// Its Run does all that could fail harmlessly, then calls e.Check, and then makes one
// call, within a timeout of its own. Check records that the call may have begun. After
// that, nil means applied, a [Failure] means certainly not applied, [ErrNotSent] means
// that the target never heard of it, and any other error means that nobody knows.
// People and the agent see the text of all of them.
type Remote interface {
	Runner

	// Window is how long after a first call a second with the same request ID is sure
	// to do nothing new. It is zero if a call must never be repeated.
	Window() time.Duration
}

// A Vetter is a Runner that can tell from the inputs alone that it would never run them.
// Such a proposal is refused, rather than put to people who would approve it in vain.
type Vetter interface {
	Vet(in Inputs) error
}

// A Ledger is a target's own record of the requests applied to it.
type Ledger interface {
	// Applied waits out any attempt in flight and reports whether request was applied.
	Applied(ctx context.Context, request string) (bool, error)
}

// An Effect is an authorised request on its way to the target.
type Effect struct {
	Request       string
	Action        string
	PolicyVersion string
	OnceKey       string // empty if the action has no once_per
	Inputs        Inputs
	Facts         json.RawMessage // as they were at the proposal
	Requesters    []string
	Approvers     []string
	// ForPeople is set if the result goes to people and not to the agent. It may then have some megabytes.
	ForPeople bool

	// Check reads the facts again, runs policy, counts the votes and records that the write
	// begins. It passes ctx to each Source, which is how a Runner lends them its
	// transaction. It returns the facts that it found.
	Check func(ctx context.Context) (facts json.RawMessage, err error)

	// Then is set only for the built-in SQL runner, which calls it after its own write and before
	// the commit. A Runner that is run with its ctx writes in the same transaction.
	Then func(ctx context.Context) error

	// Sign returns a short-lived token that proves the approval to a receiver. Whoever
	// holds it can spend it, so it is for after Check has passed.
	Sign func(ctx context.Context, aim Aim) (string, error)
}

var (
	// ErrAlreadyApplied means that the ledger holds this very request.
	ErrAlreadyApplied = errors.New("the request has been applied already")

	// ErrNotSent means that a Remote's call certainly did not reach its target.
	ErrNotSent = errors.New("the call was not sent")

	// ErrOnceKeyUsed means that the ledger holds another request with this OnceKey.
	ErrOnceKeyUsed = errors.New("another request with the same once_per value has been applied")
)

// A Failure is an error that trying again would not cure. From a Runner it is also
// proof that this request was never applied. People and the agent see its text.
type Failure struct {
	Reason string
}

func (f *Failure) Error() string { return f.Reason }
