package httpaction_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestWhatAStatusProves(t *testing.T) {
	t.Parallel()
	a := newAPI(t, func(w http.ResponseWriter, r *http.Request) {
		var status int
		_, _ = fmt.Sscanf(r.URL.Path, "/%d", &status)
		saying(status, "{}")(w, r)
	})
	f := newFixture(t, setup{base: a.URL, run: `url: "/{n}"`})
	for want, statuses := range map[approvals.State][]int{
		approvals.Applied: {200, 201, 202, 204},
		approvals.Failed:  {400, 401, 403, 404, 405, 409, 412, 422, 429},
		approvals.Unknown: {301, 302, 303, 304, 307, 308, 408, 424, 460, 499, 500, 502, 503, 504},
	} {
		for _, status := range statuses {
			e := f.do(fmt.Sprintf(`{"n":%d}`, status))
			assert.Equal(t, want, e.State, status)
			assert.Equal(t, e.ID, a.only(t).header.Get("Idempotency-Key"), status)
		}
	}
}

func TestAnIdempotentCallComesBack(t *testing.T) {
	// After a 429 nothing has happened, so a refusal is final. After the others it is not.
	for status, want := range map[int]approvals.State{429: approvals.Failed, 409: approvals.Unknown, 503: approvals.Unknown} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			statuses := make(chan int, 2)
			statuses <- status
			statuses <- 400
			a := newAPI(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(<-statuses) })
			f := newFixture(t, setup{base: a.URL, run: "idempotent: true"})
			assert.Contains(t, f.do("{}").retried, fmt.Sprint(status))
			assert.Equal(t, want, f.next().State)
			seen := a.take()
			require.Len(t, seen, 2)
			assert.Equal(t, seen[0].header.Get("Idempotency-Key"), seen[1].header.Get("Idempotency-Key"))
		})
	}
}

func hangUp(w http.ResponseWriter, last string) {
	conn, _, _ := http.NewResponseController(w).Hijack()
	_, _ = io.WriteString(conn, last)
	_ = conn.Close()
}

// Left to itself, net/http would reuse the fact's connection and then send the write again.
func TestAWriteIsSentOnceThoughTheConnectionBreaks(t *testing.T) {
	for _, run := range []string{"method: POST", "method: DELETE, json: null"} {
		t.Run(run, func(t *testing.T) {
			t.Parallel()
			a := newAPI(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodGet {
					hangUp(w, "")
				}
			})
			assert.Equal(t, approvals.Unknown, newFixture(t, setup{base: a.URL, facts: "f: {http: {service: api}}", run: run}).do("{}").State)
			assert.Len(t, a.take(), 3, "two reads and one write")
		})
	}
}

func TestNoConnectionMeansNotSent(t *testing.T) {
	t.Parallel()
	closed, _ := rig.ClosedPort(t)
	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was sent") }))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	for base, cause := range map[string]string{"http://" + closed: "connection refused", untrusted.URL: "certificate"} {
		retried := newFixture(t, setup{base: base, run: `url: "/${HOOK}"`}).do("{}").retried
		assert.Contains(t, retried, approvals.ErrNotSent.Error())
		assert.Contains(t, retried, cause)
		assert.NotContains(t, retried, "dummy-hook")
	}
}

func TestASuccessIsAppliedWhateverItsBody(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		result  string
	}{
		"JSON":      {saying(200, `{"id": 9007199254740993}`), `{"id":9007199254740993}`},
		"empty":     {saying(204, ""), "{}"},
		"text":      {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") }, `"ok"`},
		"not JSON":  {saying(200, "<html>"), ""},
		"too large": {saying(200, `"`+strings.Repeat("x", 4<<20)+`"`), ""},
		"cut off": {func(w http.ResponseWriter, _ *http.Request) {
			hangUp(w, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n12")
		}, ""},
		"stalled": {func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newFixture(t, setup{base: newAPI(t, c.handler).URL, run: "timeout: 3s"}).do("{}")
			assert.Equal(t, approvals.Applied, e.State)
			assert.Equal(t, c.result, string(e.Result))
		})
	}
}

func TestARefusalQuotesOnlyItsMessage(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		`{"error":{"message":"No\nway","customer":"Private"}}`:    `Bad Request, saying "No way").`,
		`{"errors":[{"detail":"Too much"}]}`:                      `saying "Too much").`,
		`{"message":"Key \u0064ummy-key is wrong"}`:               `saying "Key [redacted] is wrong").`,
		`{"message":"` + strings.Repeat("x", 195) + `dummy-key"}`: `x[reda").`,
		`{"customer":"Private"}`:                                  "400 Bad Request).",
		`<html>Private</html>`:                                    "400 Bad Request).",
	} {
		e := newFixture(t, setup{base: newAPI(t, saying(400, body)).URL, service: "token: '${KEY}'"}).do("{}")
		assert.True(t, strings.HasSuffix(e.Reason, want), e.Reason)
	}
}
