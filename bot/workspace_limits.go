package bot

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/slack-go/slack"
)

const (
	postMethod   = "chat.postMessage"
	updateMethod = "chat.update"

	// defaultRetryAfter is for a 429 that names no time, and shortestRetryAfter for one that says 0.
	defaultRetryAfter  = time.Second
	shortestRetryAfter = 200 * time.Millisecond
)

// errRateLimited means that Slack did nothing, and that the call's turn is further off
// than its caller can wait.
var errRateLimited = errors.New("rate limited by Slack")

// A priority orders the calls that share an allowance. The highest goes first.
type priority int

const (
	forDraft priority = iota - 3
	forOtherCopy
	forThread // an edit of the thread's card, the last edit of an answer, or a reading in the background
	ordinary  // the zero value: answers, notices and lookups
	forPressedCard
	forNewCard
)

// A tier is the least that Slack promises for a method.
type tier struct {
	calls int
	per   time.Duration
}

func tierOf(method string) tier {
	switch method {
	case postMethod: // in each channel. Posts a second apart could arrive closer than that.
		return tier{1, 1100 * time.Millisecond}
	case "usergroups.list", "usergroups.users.list", "reactions.remove":
		return tier{20, time.Minute}
	case "users.info", "chat.postEphemeral", "conversations.members", "files.info", "views.publish", "views.update", uploadURLMethod, completeUploadMethod:
		return tier{100, time.Minute}
	}
	return tier{50, time.Minute}
}

// A limit names one of Slack's rate limits, and says how a call waits for its turn there.
type limit struct {
	name     string // the method
	channel  string // only for posts, which Slack counts by channel
	priority priority
	// noWait gives errRateLimited unless the call can be made at once.
	noWait bool
	// granted is set if the caller has waited for its turn already. Only a Retry-After holds it back.
	granted bool
	// holdsUpCard, if set, runs while the call waits. It returns nil once a new card depends
	// on this call, which then has that card's priority.
	holdsUpCard func(context.Context) error
}

// call runs fn at its turn, and again after each 429, for as long as ctx lasts.
func (w *Workspace) call(ctx context.Context, l limit, fn func() error) error {
	for {
		if err := w.allowances.wait(ctx, l); err != nil {
			return err
		}
		err := w.observeCall(fn())
		retryAfter, limited := rateLimit(err)
		if !limited {
			return err
		}
		w.allowances.refused(l, max(retryAfter, shortestRetryAfter))
		w.log.Info("rate limited by Slack", "method", l.name, "channel", l.channel, "retry_after", retryAfter)
	}
}

func rateLimit(err error) (retryAfter time.Duration, limited bool) {
	if e, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return e.RetryAfter, true
	}
	e, _ := errors.AsType[slack.StatusCodeError](err)
	return defaultRetryAfter, e.Code == http.StatusTooManyRequests
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
