package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// longestWait bounds what a turn waits between two attempts.
const longestWait = time.Minute

// An Outage is an agent's error that time may cure. The turn is tried again a few
// times, and the thread is then told why there is no answer.
type Outage struct {
	// Why is shown as the server's own words, as in "its model is overloaded".
	Why string
	// Wait is how long the agent was asked to stay away. More than a minute ends the turn.
	Wait time.Duration
	// Cause is for the log.
	Cause error
}

func (o *Outage) Error() string { return fmt.Sprintf("%s: %v", o.Why, o.Cause) }

// waitToRetry reports whether a turn that failed with err is worth another attempt, once
// that is due. It waits here and not in the job's lane, so that `stop` frees the thread.
func (t *Turn) waitToRetry(ctx context.Context, err error) bool {
	outage, ok := errors.AsType[*Outage](err)
	if !ok || outage.Wait <= 0 {
		return true
	}
	if outage.Wait > longestWait {
		return false
	}
	t.service.cfg.Logger.Info("the agent was asked to wait", "thread", t.place.Thread, "wait", outage.Wait, "error", err)
	ctx, cancel := context.WithTimeout(ctx, outage.Wait)
	defer cancel()
	// However the wait ends, the next attempt finds out whether the turn was stopped.
	_ = t.service.cfg.Store.Await(ctx, haltTopic(t.place.Thread), func(tx *store.Tx) bool {
		th, _ := threads.Get(tx, t.place.Thread)
		return t.haltedIn(&th)
	})
	return true
}

// outageNotice is the notice for a turn that has been given up.
func outageNotice(err error) string {
	why := "; the server's log has the cause"
	if outage, ok := errors.AsType[*Outage](err); ok {
		why = ": " + outage.Why
		if outage.Wait > longestWait {
			why += fmt.Sprintf(", and it was asked to wait about %d minutes", (outage.Wait+time.Minute-1)/time.Minute)
		}
	}
	return "The agent is not answering" + why + ". Your message is kept: reply here to try again."
}
