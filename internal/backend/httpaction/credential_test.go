package httpaction_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

func echoAuthorization(w http.ResponseWriter, r *http.Request) {
	saying(200, fmt.Sprintf("%q", r.Header.Get("Authorization")))(w, r)
}

func TestCredentialsAreSentAndNotRepeated(t *testing.T) {
	for service, want := range map[string]string{
		"token: '${KEY}'":                                     "Bearer dummy-key",
		"basic: {user: ann, password: '${KEY}'}":              "Basic YW5uOmR1bW15LWtleQ==",
		"basic: {user: '${KEY}'}":                             "Basic ZHVtbXkta2V5Og==",
		"headers: {authorization: Token dummy-key}":           "Token dummy-key",
		"token_command: [echo, dummy-key]":                    "Bearer dummy-key",
		"token_command: {argv: [env], env: {PATH: '${KEY}'}}": "Bearer PATH=dummy-key",
	} {
		t.Run(service, func(t *testing.T) {
			t.Parallel()
			a := newAPI(t, echoAuthorization)
			e := newFixture(t, setup{base: a.URL, service: service}).do("{}")
			assert.Equal(t, want, a.only(t).header.Get("Authorization"))
			assert.Regexp(t, `^"(Bearer |Basic )?\[redacted\]"$`, string(e.Result))
		})
	}
}

// issuing numbers its tokens.
func issuing(t *testing.T, seconds int) *api {
	var issued atomic.Int32
	return newAPI(t, func(w http.ResponseWriter, r *http.Request) {
		saying(200, fmt.Sprintf(`{"access_token":"dummy-%d","token_type":"bearer","expires_in":%d}`, issued.Add(1), seconds))(w, r)
	})
}

func oauth(server *api) string {
	return `oauth: {token_url: "` + server.URL + `/${TENANT}", client_id: bot, client_secret: "${KEY}", scopes: [a, b], params: {audience: pay}}`
}

func TestAnOAuthTokenIsKeptUntilItEnds(t *testing.T) {
	t.Parallel()
	lasting, a := issuing(t, 3600), newAPI(t, echoAuthorization)
	f := newFixture(t, setup{base: a.URL, service: oauth(lasting)})
	require.Empty(t, lasting.take(), "loading fetches nothing")
	for range 3 {
		assert.Equal(t, `"Bearer [redacted]"`, string(f.do("{}").Result))
		assert.Equal(t, "Bearer dummy-1", a.only(t).header.Get("Authorization"))
	}
	asked := lasting.only(t)
	assert.Equal(t, "audience=pay&grant_type=client_credentials&scope=a+b", asked.body)
	assert.Equal(t, "Basic Ym90OmR1bW15LWtleQ==", asked.header.Get("Authorization"))

	f = newFixture(t, setup{base: a.URL, service: oauth(issuing(t, -1)), run: "method: GET"})
	for _, want := range []string{"Bearer dummy-1", "Bearer dummy-2"} {
		f.do("{}")
		assert.Equal(t, want, a.only(t).header.Get("Authorization"))
	}
}

func TestCallersShareOneFetch(t *testing.T) {
	t.Parallel()
	server := issuing(t, 3600)
	service := httpaction.Service{Origin: newAPI(t, http.NotFound).URL, Credential: httpaction.OAuth{TokenURL: server.URL}.Credential()}
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() { assert.NoError(t, service.Probe(t.Context())) })
	}
	callers.Wait()
	assert.Len(t, server.take(), 1)
}

func TestARefusedTokenIsRenewed(t *testing.T) {
	t.Parallel()
	a := newAPI(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer dummy-1" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	assert.Equal(t, approvals.Applied, newFixture(t, setup{base: a.URL, service: oauth(issuing(t, 3600)), run: "method: GET"}).do("{}").State)
	assert.Len(t, a.take(), 2, "a read is made again")

	f := newFixture(t, setup{base: a.URL, service: oauth(issuing(t, 3600))})
	assert.Equal(t, approvals.Failed, f.do("{}").State)
	assert.Len(t, a.take(), 1, "a write is not")
	assert.Equal(t, approvals.Applied, f.do("{}").State)
}

func TestNoTokenMeansNoCall(t *testing.T) {
	t.Parallel()
	a := newAPI(t, echoAuthorization)
	redirecting := newAPI(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, a.URL, http.StatusTemporaryRedirect) })
	for service, want := range map[string]string{
		oauth(newAPI(t, saying(401, `{"error":"invalid_client","error_description":"dummy-key"}`))): `failed It could not be carried out (the OAuth server answered 401, saying "invalid_client").`,
		oauth(newAPI(t, saying(503, "dummy-key"))):                                                  "the OAuth server answered 503",
		oauth(newAPI(t, saying(200, "dummy-key"))):                                                  "the OAuth server gave no token",
		oauth(newAPI(t, func(w http.ResponseWriter, _ *http.Request) { hangUp(w, "") })):            "the OAuth server cannot be reached",
		oauth(redirecting): "the OAuth server answered 307",
		"token_command: [sh, -c, 'echo dummy-key; echo dummy-key >&2; exit 3']": "the token command: exit status 3",
		`token_command: [printf, 'dummy-key\nX: 1']`:                            "not one token",
		"token_command: ['true']":                                               "not one token",
		"token_command: ['yes', dummy-key]":                                     "the token command",
	} {
		e := newFixture(t, setup{base: a.URL, service: service}).do("{}")
		told := fmt.Sprint(e.State, " ", e.Reason, e.retried)
		assert.Contains(t, told, want)
		assert.NotContains(t, told, "dummy")
	}
	assert.Empty(t, a.take())
}

func TestAUserNameIsASecretOnlyWhereItIsTheKey(t *testing.T) {
	for password, want := range map[string]string{"X": "[redacted]", "x-oauth-basic": "[redacted]", "dummy-password": "dummy-user"} {
		t.Run(password, func(t *testing.T) {
			t.Parallel()
			a := newAPI(t, saying(403, `{"message":"not for dummy-user"}`))
			f := newFixture(t, setup{base: a.URL, service: "basic: {user: dummy-user, password: " + password + "}"})
			assert.Contains(t, f.do("{}").Reason, "not for "+want)
		})
	}
}
