package httpaction_test

import (
	"fmt"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

// endless answers each page with body, and a link to another.
func endless(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Link", next("?"+r.URL.RawQuery+"p"))
		saying(200, body)(w, r)
	}
}

func pagedReader(t *testing.T, a *api, selection string) *httpaction.Reader {
	address, err := httpaction.ParseAddress(a.URL+"/l", backend.Scope{})
	require.NoError(t, err)
	return &httpaction.Reader{Select: selection, Call: httpaction.Call{
		Service: &httpaction.Service{}, Method: http.MethodGet, Address: address, Timeout: time.Minute, Pages: httpaction.Pages{Max: 10},
	}}
}

func TestAListThatIsTooLargeIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	item := strconv.Quote(strings.Repeat("x", 25<<10))
	a := newAPI(t, endless(fmt.Sprintf("[%s,%[1]s,%[1]s]", item)))
	e := newFixture(t, setup{base: a.URL, run: "method: GET, pages: {follow: link}"}).do("{}")
	assert.Equal(t, "["+strings.Repeat(item+",", 3)+item+"]", string(e.Result))
	assert.Equal(t, "The list is incomplete: there is more than fits in 120 KiB.", e.Reason)
}

func TestPagesShareTheLimitOfOneAnswer(t *testing.T) {
	t.Parallel()
	a := newAPI(t, endless(`["`+strings.Repeat("x", 1<<20)+`"]`))
	_, err := pagedReader(t, a, "size(value)").Read(t.Context(), approvals.Inputs{})
	assert.ErrorContains(t, err, "the list is incomplete: there is more than fits in 4096 KiB")
	assert.Len(t, a.take(), 4)
}

func TestNoPageIsBegunAfterTheTimeout(t *testing.T) {
	t.Parallel()
	a := newAPI(t, endless("[1]"))
	synctest.Test(t, func(t *testing.T) {
		// This clock stands still during I/O, so each page takes exactly 25 seconds.
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GetConn: func(string) { <-time.After(25 * time.Second) }})
		_, err := pagedReader(t, a, "").Read(ctx, approvals.Inputs{})
		assert.ErrorContains(t, err, "the list is incomplete: there are more pages than could be read in 1m0s")
	})
	assert.Len(t, a.take(), 3)
}

func TestAFactThatTurnsPartialStopsTheWrite(t *testing.T) {
	t.Parallel()
	for _, bind := range []string{"true", "false"} {
		var reads atomic.Int32
		a := newAPI(t, func(w http.ResponseWriter, r *http.Request) {
			if reads.Add(1) > 1 { // the page itself stays as it was
				w.Header().Set("Link", next("?p=2"))
			}
			saying(200, "[1]")(w, r)
		})
		e := newFixture(t, setup{base: a.URL, facts: "f: {http: {service: api, url: /l}, bind: " + bind + "}", run: "url: /write"}).do("{}")
		assert.Equal(t, approvals.Failed, e.State)
		assert.Contains(t, e.Reason, "fact f: the list is incomplete")
		for _, got := range a.take() {
			assert.Equal(t, "/l", got.uri)
		}
	}
}
