package httpaction

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/approvals/token"
)

// A Writer applies a request with one call.
type Writer struct {
	Call
	// Idempotent is how long the receiver remembers an Idempotency-Key, if it does.
	Idempotent time.Duration
}

// Describe implements [approvals.Runner].
func (w *Writer) Describe() string {
	if w.Idempotent > 0 {
		return w.describe(fmt.Sprintf("writes, idempotent for %v", w.Idempotent))
	}
	return w.describe("writes once")
}

// Target implements [approvals.Runner].
func (w *Writer) Target() string { return w.Address.origin }

// Window implements [approvals.Remote]. A repeat must have arrived before the key is forgotten.
func (w *Writer) Window() time.Duration { return max(w.Idempotent-w.Timeout, 0) }

// Vet implements [approvals.Vetter].
func (w *Writer) Vet(in approvals.Inputs) error {
	_, err := w.fill(context.Background(), in)
	return err
}

// Run implements [approvals.Runner].
func (w *Writer) Run(ctx context.Context, e approvals.Effect) (json.RawMessage, error) {
	r, err := w.fill(ctx, e.Inputs)
	if err != nil {
		return nil, failure("%v", err)
	}
	if err := r.authorise(); err != nil {
		return nil, err
	}
	if _, err := e.Check(ctx); err != nil {
		return nil, err
	}
	if err := r.prove(e); err != nil {
		return nil, fmt.Errorf("%w: %v", approvals.ErrNotSent, err) //nolint:errorlint // a Failure inside would outrank it
	}
	a, err := r.send()
	if err != nil {
		return nil, err
	}
	return w.judge(a)
}

// prove adds the approval. Reading the facts may have renewed the credential.
func (r *request) prove(e approvals.Effect) error {
	if err := r.authorise(); err != nil {
		return err
	}
	approval, err := e.Sign(r.Context(), approvals.Aim{Audience: r.call.audience(), Method: r.Method, URI: r.URL.RequestURI(), Body: r.body})
	r.Header.Set(idempotencyKey, e.Request)
	r.Header.Set(token.Header, approval)
	r.secrets = append(r.secrets, approval)
	return err
}

func (w *Writer) judge(a *answer) (json.RawMessage, error) {
	idempotent := w.Idempotent > 0
	switch {
	case a.succeeded():
		if err := w.checkBody(a); err != nil {
			return nil, err
		}
		result, _ := a.value() // it was applied, whatever became of the body
		return result, nil
	case idempotent && a.status == http.StatusTooManyRequests:
		// It was turned away at the door, and the key makes it safe to come back.
		return nil, fmt.Errorf("%w: %v", approvals.ErrNotSent, a)
	case idempotent && a.status == http.StatusConflict:
		// From a receiver that keeps keys, this may mean "that one is under way".
	case a.refused():
		return nil, failure("%v", a)
	}
	return nil, fmt.Errorf("%v", a)
}
