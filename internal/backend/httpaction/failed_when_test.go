package httpaction_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/approvals"
)

const graphQLError = `{"data":null,"errors":[{"message":"No such ticket"}]}`

func TestFailedWhenJudgesAWrite(t *testing.T) {
	const hasErrors, unproven = "has(value.errors)", "failed_when could not be evaluated"
	plain := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ERROR no such ticket") }
	cutOff := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, `{"data":`)
	}
	for name, c := range map[string]struct {
		when    string
		handler http.HandlerFunc
		state   approvals.State
		reason  string
	}{
		"errors":            {hasErrors, saying(200, graphQLError), approvals.Failed, `200 OK, saying "No such ticket"`},
		"no errors":         {hasErrors, saying(200, `{"data":{}}`), approvals.Applied, ""},
		"no content":        {hasErrors, saying(204, ""), approvals.Applied, ""},
		"a flag":            {"!value.ok", saying(200, `{"ok":false,"error":"channel_not_found"}`), approvals.Failed, "channel_not_found"},
		"a number":          {"value.code / 100 == 4", saying(200, `{"code":404}`), approvals.Failed, "counts as a failure"},
		"a long number":     {"value.id == 9007199254740992", saying(200, `{"id":9007199254740993}`), approvals.Applied, ""},
		"the status":        {"status == 207 && value.all(item, item.failed)", saying(207, `[{"failed":true}]`), approvals.Failed, "207"},
		"text":              {`value.startsWith("ERROR")`, plain, approvals.Failed, "no such ticket"},
		"a missing field":   {"!value.ok", saying(200, `{}`), approvals.Unknown, "no such key: ok"},
		"not a boolean":     {"value.ok", saying(200, `{"ok":"no"}`), approvals.Unknown, "neither true nor false"},
		"a list":            {hasErrors, saying(200, "["+graphQLError+"]"), approvals.Unknown, unproven},
		"null":              {hasErrors, saying(200, "null"), approvals.Unknown, unproven},
		"unexpected text":   {hasErrors, plain, approvals.Unknown, unproven},
		"a sign-in page":    {hasErrors, saying(200, "<html>"), approvals.Unknown, "is not JSON"},
		"a repeated key":    {"!value.ok", saying(200, `{"ok":true,"ok":false}`), approvals.Unknown, unproven},
		"cut off":           {hasErrors, cutOff, approvals.Unknown, "broke off"},
		"too large":         {hasErrors, saying(200, strings.Repeat(" ", 5<<20)), approvals.Unknown, "over 4 MiB"},
		"a server's error":  {hasErrors, saying(500, graphQLError), approvals.Unknown, "500"},
		"a plain refusal":   {hasErrors, saying(400, "{}"), approvals.Failed, "400"},
		"a secret repeated": {hasErrors, saying(200, `{"errors":["bad dummy-key"]}`), approvals.Failed, "bad [redacted]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newAPI(t, c.handler)
			e := newFixture(t, setup{base: a.URL, service: `token: "${KEY}"`, run: "failed_when: '" + c.when + "'"}).do("{}")
			assert.Equal(t, c.state, e.State, e.Reason)
			assert.Contains(t, e.Reason, c.reason)
			a.only(t)
		})
	}
}

func TestAFailedRepeatProvesNothingOfTheFirstCall(t *testing.T) {
	answers := make(chan string, 2)
	answers <- "<html>"
	answers <- graphQLError
	a := newAPI(t, func(w http.ResponseWriter, r *http.Request) { saying(200, <-answers)(w, r) })
	f := newFixture(t, setup{base: a.URL, run: "idempotent: true, failed_when: has(value.errors)"})
	assert.Contains(t, f.do("{}").retried, "failed_when could not be evaluated")
	assert.Equal(t, approvals.Unknown, f.next().State)
}

func TestFailedWhenJudgesReadsAndFacts(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		reason  string
	}{
		"errors":        {saying(200, graphQLError), "No such ticket"},
		"not evaluated": {saying(200, "[]"), "failed_when could not be evaluated"},
		"no errors":     {saying(200, `{"data":1}`), ""},
		"not found":     {saying(404, graphQLError), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, target := newAPI(t, c.handler), newAPI(t, saying(200, "{}"))
			read := newFixture(t, setup{base: a.URL, run: "read_only: true, failed_when: has(value.errors)"}).do("{}")
			write := newFixture(t, setup{base: target.URL, facts: `f: {http: {url: "` + a.URL + `", failed_when: has(value.errors)}}`}).do("{}")
			want := []approvals.State{approvals.Failed, approvals.Refused}
			if c.reason == "" {
				want = []approvals.State{approvals.Applied, approvals.Applied}
			} else {
				assert.Empty(t, target.take())
			}
			assert.Equal(t, want, []approvals.State{read.State, write.State})
			assert.Contains(t, read.Reason, c.reason)
			assert.Contains(t, write.Reason, c.reason)
		})
	}
}
