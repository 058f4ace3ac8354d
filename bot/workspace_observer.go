package bot

import (
	"context"
	"errors"
	"time"
)

// An Observer hears how Slack and the bot get on, for metrics. It is called concurrently.
type Observer interface {
	// Delivered gets each delivery that was authentic and understood. One that is not
	// stored is not acknowledged.
	Delivered(took time.Duration, stored bool)
	CallFailed(why Trouble)
}

// A Trouble is why a call to the Web API failed.
type Trouble string

// The kinds of trouble.
const (
	RateLimited  Trouble = "rate_limited"
	TokenRefused Trouble = "token"       // an admin has to replace it
	CallRefused  Trouble = "refused"     // Slack would say the same again
	Unavailable  Trouble = "unavailable" // no answer, or an error of Slack's own
)

// Observe sets the observer. Call it before the workspace is put to use.
func (w *Workspace) Observe(o Observer) { w.observer = o }

// observeCall returns err, which a call to the Web API returned.
func (w *Workspace) observeCall(err error) error {
	switch _, limited := rateLimit(err); {
	case err == nil, w.observer == nil, errors.Is(err, context.Canceled):
	case limited:
		w.observer.CallFailed(RateLimited)
	case badToken(err):
		w.observer.CallFailed(TokenRefused)
	case permanent(err):
		w.observer.CallFailed(CallRefused)
	default:
		w.observer.CallFailed(Unavailable)
	}
	return err
}

func (w *Workspace) delivered(arrived time.Time, stored bool) {
	if w.observer != nil {
		w.observer.Delivered(time.Since(arrived), stored)
	}
}
