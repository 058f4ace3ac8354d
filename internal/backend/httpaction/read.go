package httpaction

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/memory"
)

// maxUntrimmed leaves room for escapes within what is kept of a result.
const maxUntrimmed = 120 << 10

var null = json.RawMessage("null")

// A Reader is a fact, or an action that changes nothing. It sends no approval token.
type Reader struct {
	Call
	// Select is the CEL that will trim what is read, if any.
	Select string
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

// RunPartly is [Reader.Run] for a caller that can pass on why a list is not whole.
func (r *Reader) RunPartly(ctx context.Context, e approvals.Effect) (result json.RawMessage, whyNotAll string, err error) {
	if _, err := e.Check(ctx); err != nil {
		return nil, "", err
	}
	if r.Select == "" && !e.ForPeople {
		return r.readPages(ctx, e.Inputs, maxUntrimmed)
	}
	return r.readPages(ctx, e.Inputs, maxAnswer)
}

// Read implements [approvals.Source]. It fails on part of a list, which rules and approvers
// would take for all of it, unless only that part was asked for or the rest could make no difference.
func (r *Reader) Read(ctx context.Context, in approvals.Inputs) (json.RawMessage, error) {
	value, whyNotAll, err := r.readPages(ctx, in, maxAnswer)
	if err != nil || whyNotAll == "" || r.asksForPart(ctx, in) {
		return value, err
	}
	return value, memory.Decode(r.Address.origin, value, func() error {
		if needsOnly(r.Select, value) {
			return nil
		}
		return failure("the list is incomplete: %s; an admin has to set its `pages`, or ask for less", whyNotAll)
	})
}

// readPage reads the first page, or the one at address. It returns nil if there is no such thing.
func (r *Reader) readPage(ctx context.Context, in approvals.Inputs, address *url.URL) (*answer, error) {
	a, err := r.ask(ctx, in, address)
	if err == nil && a.status == http.StatusUnauthorized && r.Service.Credential.renews() {
		a, err = r.ask(ctx, in, address)
	}
	switch {
	case backend.NoSubject(err, in), err == nil && a.status == http.StatusNotFound:
		return nil, nil
	case err != nil:
		return nil, err
	case a.succeeded():
		if a.unread != nil {
			return nil, a.unread
		}
		if err := r.checkBody(a); err != nil {
			return nil, failure("%v", err) // the same answer would come again
		}
		return a, nil
	case a.status/100 == 3, a.refused() && a.status != http.StatusTooManyRequests:
		return nil, failure("%v", a)
	}
	return nil, fmt.Errorf("%v", a)
}

func (r *Reader) ask(ctx context.Context, in approvals.Inputs, address *url.URL) (*answer, error) {
	request, err := r.fill(ctx, in)
	if backend.NoSubject(err, in) {
		return nil, err
	} else if err != nil {
		return nil, failure("%v", err)
	}
	if address != nil {
		request.URL = address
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
