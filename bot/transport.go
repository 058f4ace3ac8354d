package bot

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

const (
	maxDelivery = 1 << 20 // the most bytes of a delivery over HTTP; the socket takes twice as many

	// Slack wants an answer in three seconds. A delivery that takes longer than
	// handleBudget is stored as it came and handled later.
	handleBudget = 1500 * time.Millisecond

	deferredAtOnce = 32
)

// A transport receives deliveries by HTTP or Socket Mode, and acknowledges each one once
// it is handled or stored. It knows nothing of what they mean.
type transport struct {
	w       *Workspace
	store   *store.Store
	gaps    *gapTracker
	refresh func(context.Context)

	parseEvent, parseInteraction, parseCommand func(delivery) (task, error)
}

var deferred = store.Queue[delivery]("bot.deferred")

// A delivery is what either transport brings, already authenticated.
type delivery struct {
	Interaction bool `json:"interaction,omitzero"`
	Command     bool `json:"command,omitzero"`
	Retry       bool `json:"retry,omitzero"`
	// Arrived is by the real clock, as Slack's timestamps are.
	Arrived time.Time `json:"arrived,omitzero"`
	// Payload is stored as bytes, because the store is stricter about JSON than Slack.
	Payload []byte `json:"payload"`

	// inline takes a command's answer, or a form's errors, for the acknowledgement. It is nil once that has gone.
	inline *json.RawMessage
}

// A task is a delivery that has been parsed.
type task struct {
	// channel orders the task among others that were put off.
	channel string
	// isNo is set on a pause, and on a choice that [approvals.Choice.Stops].
	isNo bool
	// readsFacts is set on a choice that proposes, which takes as long as a back end does.
	readsFacts bool
	// sender is set if the task may be a decision.
	sender sender
	// run may be repeated. Unless canRetry is false, it fails rather than treat an
	// account as unknown because Slack would not say who it is.
	run func(ctx context.Context, canRetry bool) error
}

// lane is where the task waits if it is put off. A no waits behind nothing that needs Slack,
// and no write begins before it has been decided.
func (t task) lane() store.Lane {
	if t.isNo {
		return approvals.StopLane()
	}
	return store.Lane{Lock: store.Lock("inbox/" + t.channel), Name: "deferred"}
}

func (tr *transport) parse(d delivery) (task, error) {
	switch {
	case d.Interaction:
		return tr.parseInteraction(d)
	case d.Command:
		return tr.parseCommand(d)
	}
	return tr.parseEvent(d)
}

// accept returns nil once d may be acknowledged.
func (tr *transport) accept(ctx context.Context, d delivery) error {
	d.Arrived = time.Now()
	t, err := tr.parse(d)
	if reason, ok := errors.AsType[ignored](err); ok {
		tr.w.log.Debug("delivery ignored", "reason", reason)
		return nil
	} else if err != nil {
		tr.w.log.Warn("delivery refused", "reason", err)
		return err
	}
	limited, cancel := context.WithTimeout(ctx, handleBudget)
	defer cancel()
	tr.refresh(limited)
	if err = t.run(limited, true); err != nil {
		tr.w.log.Info("delivery put off", "reason", err)
		switch {
		case errors.Is(err, approvals.ErrUnconfirmed):
			err = tr.deferDecision(ctx, t.sender, d, waitingForSlack)
		case t.readsFacts:
			err = tr.deferDecision(ctx, t.sender, d, waitingForFacts)
		default:
			err = deferred.Submit(ctx, tr.store, t.lane(), d)
		}
	}
	if tr.w.delivered(d.Arrived, err == nil); err != nil {
		tr.w.log.Error("cannot store a delivery, so it is not acknowledged", "error", err)
		tr.gaps.missed.Store(true)
		return rejection{http.StatusServiceUnavailable, "the delivery could not be stored"}
	}
	tr.gaps.resume(ctx)
	return nil
}

// lookupAttempts spans about half a minute of the store's back-off.
const lookupAttempts = 7

func (tr *transport) handleDeferred(ctx context.Context, job *store.Job, d delivery) error {
	d.Retry = true // as late as one
	t, err := tr.parse(d)
	if err != nil {
		tr.w.log.Error("a stored delivery is no longer acceptable", "reason", err)
		return nil
	}
	tr.refresh(ctx) // a slow reload may be why it was put off
	err = t.run(ctx, job.Failures() < lookupAttempts)
	if errors.Is(err, approvals.ErrUnconfirmed) && job.Failures() >= confirmAttempts && ctx.Err() == nil {
		return tr.dropDecision(ctx, t.sender, err)
	}
	return err
}

var (
	errMalformed = rejection{http.StatusBadRequest, "the body is not a Slack delivery"}
	errForeign   = rejection{http.StatusForbidden, "the delivery is for another app or workspace"}
)

// ignored is the stated reason for which a delivery is acknowledged and dropped.
type ignored string

func (i ignored) Error() string { return string(i) }

// A rejection is a delivery that is not acknowledged and changes nothing.
type rejection struct {
	status int
	reason string
}

func (r rejection) Error() string { return r.reason }
