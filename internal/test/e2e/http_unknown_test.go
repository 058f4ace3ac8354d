package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	gatedRefund   = "refund charge=ch_1 amount_cents=4500"
	allowedRefund = "refund charge=ch_1 amount_cents=100"
)

var notIdempotent = []string{"idempotent: 24h", ""}

// troubled is a Stripe whose first n refunds go to trouble instead.
func troubled(t *testing.T, n int32, trouble func(*stripe, http.ResponseWriter, *http.Request)) (*stripe, *standIn) {
	vendor := newStripe()
	var posts atomic.Int32
	return vendor, newStandIn(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && posts.Add(1) <= n {
			trouble(vendor, w, r)
		} else {
			vendor.ServeHTTP(w, r)
		}
	})
}

func neverAnswer(_ *stripe, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func approvedRefund(r *rig.Rig) *rig.Thread {
	thread := r.Ask(rig.Support1, gatedRefund)
	r.Click(rig.Finance1, thread.Wait(rig.Card), "Approve")
	return thread
}

func TestKillInMidCallGivesUnknownAndOneCall(t *testing.T) {
	t.Parallel()
	_, api := troubled(t, 1, neverAnswer)
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch last := p.Last(); {
		case strings.Contains(last, "please refund"):
			a.Call("refund", `{"charge":"ch_1","amount_cents":4500}`)
		case strings.Contains(last, "Do not repeat it; a person has to check"):
			a.Call("refund", `{"charge":"ch_1","amount_cents":1}`) // it does not listen
		case strings.Contains(last, "refused"):
			a.Say("I was stopped.")
		case strings.Contains(last, "It has been carried out"):
			a.Say("So it went through.")
		default:
			a.Say("I am waiting.")
		}
	})
	r := stripeExample(t, api.URL, rig.Options{Binary: true, Model: model, Edits: notIdempotent})
	thread := r.Ask(rig.Support1, "please refund")
	r.Click(rig.Finance1, thread.Wait(rig.Card), "Approve")
	api.next(t, r)
	r.Restart()

	card := thread.Wait(rig.Card, "Outcome unknown", "may or may not have been applied", "not safe to repeat")
	thread.Wait(rig.Agent, "I was stopped")
	r.Click(rig.Support1, card, "It was not applied")
	r.Told(rig.Support1, "someone else has to record what happened")
	r.Click(rig.Finance1, card, "It was applied")
	thread.Wait(rig.Card, "Applied", "unknown until recorded by finance1")
	thread.Wait(rig.Agent, "So it went through")
	r.Ask(rig.Support1, "please refund").Wait(rig.Agent, "I was stopped")

	assert.Len(t, api.calls(), 1)
	assert.Len(t, r.Audit("unknown"), 1)
	assert.Equal(t, "own_request", r.Audit("decision_refused")[0].Refusal)
	assert.Equal(t, "finance1", r.Audit("applied")[0].Person)
	refused := r.Audit("proposal_refused")
	require.Len(t, refused, 2)
	assert.Contains(t, refused[0].Reason, "once")
}

func TestKillInAnAllowedCallPostsACardToResolve(t *testing.T) {
	t.Parallel()
	vendor, api := troubled(t, 1, neverAnswer)
	r := stripeExample(t, api.URL, rig.Options{Binary: true, Edits: notIdempotent})
	thread := r.Ask(rig.Support1, allowedRefund)
	api.next(t, r)
	r.Restart()

	card := thread.Wait(rig.Card, "Outcome unknown", "Allowed by rule 5")
	thread.Wait(rig.Agent, "unknown outcome")
	r.Ask(rig.Support1, allowedRefund).Wait(rig.Agent, "refused")
	require.Len(t, api.calls(), 1)

	r.Click(rig.Lead1, card, "It was not applied")
	thread.Wait(rig.Card, "Failed", "unknown until recorded by lead1")
	r.Ask(rig.Support1, allowedRefund).Wait(rig.Notice, "Applied")
	assert.Equal(t, 1, vendor.count())
}

func TestKillInAnIdempotentCall(t *testing.T) {
	t.Run("is repeated with the same key", func(t *testing.T) {
		t.Parallel()
		vendor, api := troubled(t, 1, neverAnswer)
		r := stripeExample(t, api.URL, rig.Options{Binary: true})
		thread := approvedRefund(r)
		first := api.next(t, r)
		r.Restart()
		card := thread.Wait(rig.Card, "Applied", "re_1")
		second := api.next(t, r)
		assert.Equal(t, rig.RequestID(card), first.header.Get("Idempotency-Key"))
		assert.Equal(t, rig.RequestID(card), second.header.Get("Idempotency-Key"))
		assert.Equal(t, first.body, second.body)
		assert.Equal(t, 1, vendor.count())
	})
	t.Run("is not repeated once the facts have moved", func(t *testing.T) {
		t.Parallel()
		refunded := make(chan struct{})
		vendor, api := troubled(t, 1, func(vendor *stripe, _ http.ResponseWriter, r *http.Request) {
			vendor.ServeHTTP(httptest.NewRecorder(), r)
			close(refunded)
			<-r.Context().Done()
		})
		r := stripeExample(t, api.URL, rig.Options{Binary: true})
		thread := approvedRefund(r)
		api.next(t, r)
		<-refunded
		r.Restart()
		thread.Wait(rig.Card, "Outcome unknown", "charge.refunded changed", "$45.00")
		assert.Len(t, api.calls(), 1)
		assert.Equal(t, 1, vendor.count())
	})
	t.Run("is not repeated after its window", func(t *testing.T) {
		t.Parallel()
		_, api := troubled(t, 1, neverAnswer)
		// The window less the timeout is a millisecond, which no restart can meet.
		r := stripeExample(t, api.URL, rig.Options{Binary: true, Edits: []string{"idempotent: 24h", "idempotent: 30s1ms"}})
		thread := approvedRefund(r)
		api.next(t, r)
		r.Restart()
		thread.Wait(rig.Card, "Outcome unknown", "not safe to repeat")
		assert.Len(t, api.calls(), 1)
	})
}

func serverError(_ *stripe, w http.ResponseWriter, _ *http.Request) {
	respond(w, 500, `{"error":{"type":"api_error","message":"Something went wrong"}}`)
}

func TestNoClearAnswerIsUnknown(t *testing.T) {
	for cause, c := range map[string]struct {
		trouble func(*stripe, http.ResponseWriter, *http.Request)
		setting string
	}{
		"500 Internal Server Error": {serverError, ""},
		"no answer within 2s":       {neverAnswer, "timeout: 2s"},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			_, api := troubled(t, 100, c.trouble)
			r := stripeExample(t, api.URL, rig.Options{Binary: true, Edits: []string{"idempotent: 24h", c.setting}})
			approvedRefund(r).Wait(rig.Card, "Outcome unknown", cause)
			assert.Len(t, api.calls(), 1)
		})
	}
}

// This bot runs in process, so that the test can skip its back-off.
func TestPersistentServerErrorsEndAsUnknown(t *testing.T) {
	t.Parallel()
	_, api := troubled(t, 100, serverError)
	r := stripeExample(t, api.URL, rig.Options{})
	thread := approvedRefund(r)
	for _, failures := range "123456" {
		r.Bot.WaitLog(`"failures":` + string(failures))
		r.Clock.Advance(8 * time.Second)
	}
	card := thread.Wait(rig.Card, "Outcome unknown", "500 Internal Server Error")
	require.Len(t, api.calls(), 7)
	for _, call := range api.calls() {
		assert.Equal(t, rig.RequestID(card), call.header.Get("Idempotency-Key"))
	}
}

func TestRefusedConnectionIsRetriedAndAppliedLater(t *testing.T) {
	t.Parallel()
	vendor := newStripe()
	facts := newStandIn(t, vendor.ServeHTTP)
	address, listen := rig.ClosedPort(t)
	r := stripeExample(t, facts.URL, rig.Options{Binary: true, Edits: []string{
		"service: stripe\n        url: /refunds\n        idempotent: 24h",
		"url: http://" + address + "/v1/refunds\n        headers: {Authorization: 'Bearer ${STRIPE_API_KEY}'}",
	}})
	thread := approvedRefund(r)
	r.Bot.WaitLog("connection refused")

	server := &httptest.Server{Listener: listen(), Config: &http.Server{Handler: vendor}}
	server.Start()
	t.Cleanup(server.Close)
	thread.Wait(rig.Card, "Applied")
	assert.Equal(t, 1, vendor.count())
	assert.NotEmpty(t, r.Audit("not_sent"))
	assert.Empty(t, r.Audit("unknown"))
}
