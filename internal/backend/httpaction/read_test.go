package httpaction_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/approvals/token"
)

func TestReads(t *testing.T) {
	for name, c := range map[string]struct {
		handler                 http.HandlerFunc
		result, reason, retried string
	}{
		"JSON":       {handler: saying(200, `{"id":9007199254740993}`), result: `{"id":9007199254740993}`},
		"not found":  {handler: saying(404, `{"message":"gone"}`), result: "null"},
		"no content": {handler: saying(204, ""), result: "{}"},
		"a redirect": {handler: saying(302, ""), reason: "redirects are not followed"},
		"forbidden":  {handler: saying(403, ""), reason: "403 Forbidden"},
		"not JSON":   {handler: saying(200, "<html>"), reason: "is not JSON"},
		"two values": {handler: saying(200, "{} {}"), reason: "is not JSON"},
		"too large":  {handler: saying(200, strings.Repeat(" ", 5<<20)), reason: "over 4 MiB"},
		"limited":    {handler: saying(429, ""), retried: "429"},
		"broken":     {handler: saying(502, ""), retried: "502"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newAPI(t, c.handler)
			e := newFixture(t, setup{base: a.URL, run: "read_only: true"}).do("{}")
			assert.Equal(t, c.result, string(e.Result))
			assert.Contains(t, e.Reason, c.reason)
			assert.Contains(t, e.retried, c.retried)
			assert.False(t, e.Writes)
			for _, got := range a.take() {
				assert.Equal(t, "GET /", got.method+" "+got.uri+got.body+got.header.Get(token.Header)+got.header.Get("Idempotency-Key"))
			}
		})
	}
}

func TestAFactCanFollowAnother(t *testing.T) {
	t.Parallel()
	a := newAPI(t, func(w http.ResponseWriter, r *http.Request) {
		status, body := 404, ""
		if found, ok := map[string]string{"/orders/1": `{"owner":"a b"}`, "/orders/2": "{}", "/users/a b": `{"tier":"gold"}`, "/": "{}"}[r.URL.Path]; ok {
			status, body = 200, found
		}
		saying(status, body)(w, r)
	})
	facts := `order: {http: {service: api, url: "/orders/{n}"}}, user: {http: {service: api, url: "/users/{facts.order.owner}"}}`
	f := newFixture(t, setup{base: a.URL, facts: facts, run: `json: {tier: "{facts.user.tier}"}`})
	assert.Equal(t, approvals.Applied, f.do(`{"n":1}`).State)
	seen := a.take()
	assert.Equal(t, `{"tier":"gold"}`, seen[len(seen)-1].body)

	for n, reason := range map[int]string{2: "could not be read (fact user: facts.order.owner has no value)", 3: "facts.user.tier has no value"} {
		assert.Contains(t, f.do(fmt.Sprintf(`{"n":%d}`, n)).Reason, reason)
	}
}
