package httpaction

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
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

// Vet implements [approvals.Vetter].
func (r *Reader) Vet(in approvals.Inputs) error {
	if _, err := r.fill(context.Background(), in); !backend.NoSubject(err, in) {
		return err
	}
	return nil
}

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
	case backend.NoSubject(err, in), err == nil && a.status == http.StatusNotFound:
		return null, nil
	case err != nil:
		return nil, err
	case a.succeeded():
		value, err := a.value()
		if err != nil {
			return nil, err
		}
		if err := r.checkBody(a); err != nil {
			return nil, failure("%v", err) // the same answer would come again
		}
		return value, nil
	case a.status/100 == 3, a.refused() && a.status != http.StatusTooManyRequests:
		return nil, failure("%v", a)
	}
	return nil, fmt.Errorf("%v", a)
}

func (r *Reader) ask(ctx context.Context, in approvals.Inputs) (*answer, error) {
	request, err := r.fill(ctx, in)
	if backend.NoSubject(err, in) {
		return nil, err
	} else if err != nil {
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
