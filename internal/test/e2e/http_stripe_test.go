package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const stripeKey = "rk_test_dummy"

// A stripe has one charge, and treats keys as Stripe documents: the first answer to a key
// is given again, and other parameters with the same key are an error.
type stripe struct {
	mu       sync.Mutex
	refunded int
	refunds  int
	answered map[string]keptAnswer
}

type keptAnswer struct {
	params string
	*httptest.ResponseRecorder
}

func (s *stripe) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch route := r.Method + " " + r.URL.Path; {
	case r.Header.Get("Authorization") != "Bearer "+stripeKey:
		respond(w, 401, `{"error":{"type":"invalid_request_error","message":"Invalid API Key provided"}}`)
	case route == "GET /v1/charges/ch_1":
		respond(w, 200, fmt.Sprintf(`{"id":"ch_1","object":"charge","amount":9000,"amount_captured":9000,"amount_refunded":%d,
			"currency":"usd","disputed":false,"billing_details":{"name":"Private Person"}}`, s.refunded))
	case route == "POST /v1/refunds" && r.ParseForm() == nil:
		key := r.Header.Get("Idempotency-Key")
		first, known := s.answered[key]
		if !known {
			first = keptAnswer{r.PostForm.Encode(), httptest.NewRecorder()}
			s.refund(first, r)
			s.answered[key] = first
		}
		if first.params != r.PostForm.Encode() {
			respond(w, 400, `{"error":{"type":"idempotency_error","message":"The key was used with other parameters"}}`)
			return
		}
		respond(w, first.Code, first.Body.String())
	default:
		respond(w, 404, `{"error":{"type":"invalid_request_error","code":"resource_missing","message":"No such charge"}}`)
	}
}

func (s *stripe) refund(w http.ResponseWriter, r *http.Request) {
	amount, err := strconv.Atoi(r.PostForm.Get("amount"))
	if err != nil || r.PostForm.Get("charge") != "ch_1" || amount > 9000-s.refunded {
		respond(w, 400, `{"error":{"type":"invalid_request_error","message":"Invalid refund"}}`)
		return
	}
	s.refunded, s.refunds = s.refunded+amount, s.refunds+1
	respond(w, 200, fmt.Sprintf(`{"id":"re_%d","object":"refund","amount":%d,"charge":"ch_1","currency":"usd","status":"succeeded"}`, s.refunds, amount))
}

func (s *stripe) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refunds
}

func newStripe() *stripe { return &stripe{answered: map[string]keptAnswer{}} }

func stripeExample(t *testing.T, url string, opts rig.Options) *rig.Rig {
	t.Helper()
	return httpExample(t, "stripe-refund.yaml", opts, "STRIPE_API_URL="+url, "STRIPE_API_KEY="+stripeKey)
}

func TestStripeExample(t *testing.T) {
	t.Parallel()
	vendor := newStripe()
	api := newStandIn(t, vendor.ServeHTTP)
	r := stripeExample(t, api.URL, rig.Options{Binary: true})

	thread := r.Ask(rig.Support1, "refund charge=ch_2 amount_cents=100")
	thread.Wait(rig.Agent, "There is no such charge")
	thread.Reply(rig.Support1, "refund charge=ch_1 amount_cents=9001")
	thread.Wait(rig.Agent, "more than what is left")
	thread.Reply(rig.Support1, "refund charge=ch_1 amount_cents=4500 ticket=TKT-7")
	card := thread.Wait(rig.Card, "Refund $45.00 of charge ch_1", "$90.00")
	assert.NotContains(t, card.PlainText(), "Private Person")
	require.Empty(t, api.calls())

	r.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Applied", "Refund re_1 has the status succeeded.")
	require.Len(t, api.calls(), 1)
	call := api.calls()[0]
	assert.Equal(t, "amount=4500&charge=ch_1&metadata%5Bticket%5D=TKT-7&reason=requested_by_customer", call.body)
	assert.Equal(t, rig.RequestID(card), call.header.Get("Idempotency-Key"))
	assert.Equal(t, 1, vendor.count())
}
