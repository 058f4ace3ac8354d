package chat

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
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

const redacted = "[redacted]"

// redact returns an error that is fit for the log.
func (a *Agent) redact(err error) error {
	secrets := []string{a.cfg.APIKey}
	for _, value := range slices.Concat(slices.Collect(maps.Values(a.cfg.Headers))...) {
		// After a scheme such as Bearer, the rest may be repeated alone.
		secrets = append(secrets, value, value[strings.LastIndexByte(value, ' ')+1:])
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			inJSON := strings.Trim(string(mustMarshal(secret)), `"`)
			pairs = append(pairs, secret, redacted, inJSON, redacted, strings.ReplaceAll(inJSON, "/", `\/`), redacted)
		}
	}
	return fmt.Errorf("%.1000s", strings.NewReplacer(pairs...).Replace(err.Error()))
}

// explain says in our own words what a model's error means for the turn.
func (a *Agent) explain(err error) error {
	outage := &session.Outage{Why: unreachable, Cause: a.redact(err)}
	server, answered := errors.AsType[*ServerError](err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case errors.Is(err, ErrTooLong):
		a.cfg.Logger.Warn("the model's server found a prompt too long; context_tokens may be set too high", "error", outage.Cause)
		return ErrTooLong
	case errors.Is(err, context.DeadlineExceeded):
		outage.Why = slow
	case errors.Is(err, ErrUnreadable), tooLarge:
		a.cfg.Logger.Error("the model's reply cannot be read", "error", outage.Cause)
		return session.Fault("The model's reply could not be read, and nothing in it was proposed. An admin can find the cause in the log. Reply here to try again.")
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
