package chat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/countersign-dev/countersign/session"
)

// StatusOverloaded is Anthropic's status for a service that is too busy for anyone.
const StatusOverloaded = 529

const (
	rateLimited = "its model's rate limit or quota is used up"
	overloaded  = "its model's server is overloaded"
	failing     = "its model's server is failing"
	slow        = "its model took too long"
	unreachable = "its model's server cannot be reached, or breaks off"
)

// redact returns an error that is fit for the log.
func (a *Agent) redact(err error) error {
	text := err.Error()
	if a.cfg.APIKey != "" {
		text = strings.ReplaceAll(text, a.cfg.APIKey, "[redacted]")
	}
	return fmt.Errorf("model: %.1000s", text)
}

// explain says in our own words what a model's error means for the turn.
func (a *Agent) explain(err error) error {
	outage := &session.Outage{Why: unreachable, Cause: a.redact(err)}
	server, answered := errors.AsType[*ServerError](err)
	switch {
	case errors.Is(err, ErrTooLong):
		a.cfg.Logger.Warn("the model's server found a prompt too long; context_tokens may be set too high", "error", outage.Cause)
		return ErrTooLong
	case errors.Is(err, context.DeadlineExceeded):
		outage.Why = slow
	case !answered:
	case !server.passing():
		a.cfg.Logger.Error("the model's server refused a request", "error", outage.Cause)
		return session.Fault(fmt.Sprintf("The model's server refused the request (HTTP %d). An admin can find the cause in the log.", server.Status))
	case server.Status == http.StatusTooManyRequests:
		outage.Why, outage.Wait = rateLimited, server.wait
	case server.Status == StatusOverloaded:
		outage.Why, outage.Wait = overloaded, server.wait
	default:
		outage.Why, outage.Wait = failing, server.wait
	}
	return outage
}
