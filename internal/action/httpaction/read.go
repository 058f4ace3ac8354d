package httpaction

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/action"
)

var null = json.RawMessage("null")

// A Reader is a fact, or an action that changes nothing. It sends no approval token.
type Reader struct {
	Call
}

// Describe implements [approvals.Source] and [approvals.Runner].
func (r *Reader) Describe() string { return r.describe("reads") }

// Target implements [approvals.Runner].
func (r *Reader) Target() string { return "" }

// Window implements [approvals.Remote].
func (r *Reader) Window() time.Duration { return 0 }

// Run implements [approvals.Runner].
func (r *Reader) Run(ctx context.Context, e approvals.Effect) (json.RawMessage, error) {
	if _, err := e.Check(ctx); err != nil {
		return nil, err
	}
	return r.Read(ctx, e.Inputs)
}

// Read implements [approvals.Source].
func (r *Reader) Read(ctx context.Context, in approvals.Inputs) (json.RawMessage, error) {
	a, err := r.ask(ctx, in)
	if err == nil && a.status == http.StatusUnauthorized && r.Service.Credential.renews() {
		a, err = r.ask(ctx, in)
	}
	switch {
	case errors.Is(err, errNoSubject), err == nil && a.status == http.StatusNotFound:
		return null, nil
	case err != nil:
		return nil, err
	case a.succeeded():
		return a.value()
	case a.status/100 == 3, a.refused() && a.status != http.StatusTooManyRequests:
		return nil, failure("%v", a)
	}
	return nil, fmt.Errorf("%v", a)
}

// errNoSubject means that the call is about an earlier fact, which is null. A mere field
// that is missing is a failure instead, so that a misspelt one cannot pass for a 404.
var errNoSubject = errors.New("an earlier fact is null")

func (r *Reader) ask(ctx context.Context, in approvals.Inputs) (*answer, error) {
	request, err := r.fill(ctx, in)
	if missing, ok := errors.AsType[action.Missing](err); ok && isFact(string(missing)) {
		if fact := strings.Split(string(missing), ".")[1]; in.Get("facts."+fact) == nil {
			return nil, errNoSubject
		}
	}
	if err != nil {
		return nil, failure("%v", err)
	}
	if err := request.authorise(); err != nil {
		return nil, err
	}
	a, err := request.send()
	if err != nil {
		// A fact may be read on behalf of another call, of which this says nothing.
		return nil, errors.New(err.Error())
	}
	return a, nil
}
