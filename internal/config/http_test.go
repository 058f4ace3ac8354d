package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

// Loading calls nothing, and no name under .invalid resolves.
const withHTTP = `version: 1
slack: {bot_token: xoxb-dummy, signing_secret: dummy}
people: {ann: {slack: U0ANN}}
roles: {staff: [ann]}
sessions: {start: [staff]}
services:
  pay:
    base_url: ${PAY_URL}/v1
    token: ${PAY_KEY}
    headers: {X-Api-Key: written-out, X-Version: one, X-Tenant: "${TENANT}"}
actions:
  refund:
    args: {id: {type: string}}
    facts:
      charge:
        http: {service: pay, url: "/charges/{id}"}
    rules: [{allow: true}]
    run:
      http:
        service: pay
        url: /refunds?k=${URL_KEY}
        timeout: 10s
        json: {charge: "{facts.charge.id}", sign: "${BODY_KEY}"}
`

func httpEnv(pairs ...string) config.Options {
	return env(append([]string{"PAY_URL=https://pay.invalid/dummy-a", "PAY_KEY=dummy-b", "TENANT=dummy-c", "URL_KEY=dummy-d", "BODY_KEY=dummy-e", "BRACES=dummy{id}"}, pairs...)...)
}

func editHTTP(t *testing.T, old, replacement string) string {
	require.Contains(t, withHTTP, old)
	return strings.Replace(withHTTP, old, replacement, 1)
}

func TestOneHTTPMistakeOneProblem(t *testing.T) {
	const (
		body, timeout, token = `{charge: "{facts.charge.id}", sign: "${BODY_KEY}"}`, "timeout: 10s", "token: ${PAY_KEY}"
		fact, address        = `service: pay, url: "/charges/{id}"`, "/refunds?k=${URL_KEY}"
	)
	for _, c := range []struct{ old, new, want string }{
		{"${PAY_URL}/v1", "pay.invalid", "begin with https://HOST/"},
		{"${PAY_URL}/v1", "https://ann:${PAY_KEY}@pay.invalid", "password"},
		{"${PAY_URL}/v1", "${PAY_URL}?a=1", "no query"},
		{"${PAY_URL}/v1", "${UNSET}", "UNSET is not set"},
		{token, "token: Bearer ${PAY_KEY}", "only the token"},
		{token, token + "\n    basic: {user: ann}", "keep one"},
		{token, "basic: {user: 'ann:${PAY_KEY}'}", "colon"},
		{token, "token_command: vault read key", "as a list"},
		{token, "token_command: {argv: [vault], env: {A-B: c}}", "variable's name"},
		{token, "oauth: {token_url: '${PAY_URL}', client_id: a}", "client_secret is missing"},
		{"X-Version: one", "Authorization: one", "credentials set this header"},
		{"X-Version: one", "idempotency-key: one", "set by Countersign"},
		{"X-Version: one", "Host: one", "set by Countersign"},
		{"X-Version: one", "x-api-key: one", "given twice"},
		{"X-Version: one", "X Version: one", "only letters"},
		{"X-Version: one", `X-Version: "a\nb"`, "line break"},
		{"X-Version: one", `X-Version: "{id}"`, "no arguments"},
		{fact, "service: pey", `did you mean "pay"?`},
		{fact, "method: GET", "url is missing"},
		{fact, "url: /charges", "begin with https://HOST/"},
		{fact, `url: "https://{id}/x"`, "no placeholder"},
		{fact, `url: "https://pay.invalid{id}"`, "no placeholder"},
		{fact, `url: "https://pay.invalid:{id}/"`, "no placeholder"},
		{fact, `url: "{id}://pay.invalid/"`, "no placeholder"},
		{fact, `service: pay, url: "/{facts.charge.id}"`, "not an argument or an earlier fact"},
		{fact, fact + ", method: DELETE", "must change nothing"},
		{fact, fact + ", json: {a: 1}", "a GET has no body"},
		{fact, fact + ", idempotent: true", "unknown key"},
		{fact, fact + ", pages: {max: 2}", "follow is missing"},
		{fact, fact + ", pages: {follow: links}", `did you mean "link"?`},
		{fact, fact + ", pages: {follow: link, max: 101}", "from 1 to 100"},
		{fact, fact + ", pages: {follow: link, param: p}", "for `follow: cursor`"},
		{fact, fact + ", pages: {follow: link, items: 'data[]'}", "name the field"},
		{fact, fact + ", pages: {follow: none, max: 2}", "reads one page, so this key does not apply"},
		{fact, fact + ", pages: {follow: cursor, param: p}", "next is missing"},
		{fact, fact + ", pages: {follow: cursor, next: value.c}", "param is missing"},
		{fact, fact + ", pages: {follow: cursor, param: p, next: meta.c}", "undeclared reference to 'meta'"},
		{fact, fact + ", pages: {follow: cursor, param: p, next: has(value.c)}", "not true or false"},
		{timeout, "pages: {follow: link}", "only a read has pages"},
		{address, "refunds", "beginning with a slash"},
		{address, "https://other.invalid/", "beginning with a slash"},
		{address, "/a b", "percent-encode"},
		{address, "/a#b", "percent-encode"},
		{address, "/%{id}", "percent-encode"},
		{address, "/a?{id}=1", "name of each query parameter"},
		{address, "/${BRACES}", "looks like a placeholder"},
		{timeout, "method: FETCH", "choose from GET"},
		{timeout, "idempotent: 24", "needs a unit"},
		{timeout, "failed_when: has(body.errors)", "over `value` and `status`: undeclared reference to 'body'"},
		{timeout, "failed_when: size(value.errors)", "must be true or false"},
		{timeout, "idempotent: 30s", "longer than the timeout"},
		{timeout, "headers: {X-Id: {id}}", "in quotes"},
		{body, body + "\n        form: {a: 1}", "keep one"},
		{body, body + "\n        read_only: true", "a GET has no body"},
		{body, "{charge: {id}}", "in quotes"},
		{body, `{"{id}": 1}`, "a key cannot hold"},
		{body, `{charge: "{idd}"}`, "not an argument"},
		{"json: " + body, "form: [a]", "expected `name: value`"},
		{"json: " + body, "json:", "write null"},
		{"json: " + body, "method: GET\n        idempotent: true", "only reads"},
	} {
		text := editHTTP(t, c.old, c.new)
		problems := refuse(t, t.TempDir(), text, httpEnv())
		if assert.Len(t, problems, 1, c.new) {
			assert.Contains(t, problems[0].Message, c.want)
			assert.NotContains(t, problems[0].Message, "dummy")
			assert.InDelta(t, lineOf(t, withHTTP, c.old), problems[0].Line, float64(strings.Count(c.new, "\n")), c.new)
		}
	}
}

func TestTheVersionFollowsWhatRunsAndNoSecret(t *testing.T) {
	version := func(text string, pairs ...string) string {
		return load(t, t.TempDir(), text, httpEnv(pairs...)).Actions[0].Version()
	}
	original := version(withHTTP)
	assert.Equal(t, original, version(editHTTP(t, "written-out", "rotated"), "PAY_URL=https://pay.invalid/z", "PAY_KEY=z", "TENANT=z", "URL_KEY=z", "BODY_KEY=z"))
	assert.NotEqual(t, original, version(withHTTP, "PAY_URL=https://other.invalid/dummy-a"))
	for _, edit := range [][2]string{
		{"/v1", "/v2"}, {"X-Version: one", "X-Version: two"}, {"/refunds", "/payouts"}, {"/charges/", "/orders/"}, {"charge.id", "charge.ref"},
		{"json:", "form:"}, {"timeout: 10s", "method: PUT"}, {"timeout: 10s", "failed_when: has(value.errors)"}, {"timeout: 10s", "idempotent: true"}, {"timeout: 10s", "allow_slashes: true"},
		{"timeout: 10s", "read_only: true\n        method: POST"}, {"timeout: 10s", "headers: {X-Lock-Key: '{id}'}"}, {"token: $", "audience: other\n    token: $"},
	} {
		assert.NotEqual(t, original, version(editHTTP(t, edit[0], edit[1])), edit[1])
	}
}

// A replay compares its versions with the server's, and is often run without the server's secrets.
func TestTheVersionIsTheSameWithoutTheSecrets(t *testing.T) {
	for _, header := range []string{"${PAY_KEY}", "Key ${PAY_KEY}", "{file: key}", "${PAY_KEY}:{id}"} {
		text, dir := editHTTP(t, "timeout: 10s", "headers:\n          X-Key: "+header), t.TempDir()
		lenient := env("PAY_URL=https://pay.invalid")
		lenient.Lenient = true
		without := load(t, dir, text, lenient).Actions[0].Version()
		write(t, dir, "key", "dummy")
		assert.Equal(t, load(t, dir, text, httpEnv()).Actions[0].Version(), without, header)
	}
}

func TestHTTPWarnings(t *testing.T) {
	assert.Empty(t, load(t, t.TempDir(), withHTTP, httpEnv("PAY_URL=http://127.0.0.1:1")).Warnings)
	assert.ErrorContains(t, load(t, t.TempDir(), withHTTP, httpEnv("PAY_URL=http://pay.invalid")).Warnings, "unencrypted")

	cfg := load(t, t.TempDir(), withHTTP, config.Options{Lenient: true, Getenv: emptyEnv})
	assert.Len(t, cfg.Warnings, 5)
	require.NotEmpty(t, cfg.Services)
	for name, service := range cfg.Services {
		assert.False(t, service.HasAddress(), name)
	}
}

func TestHTTPKeysFitTheSchema(t *testing.T) {
	assert.NoError(t, compileSchema(t).Validate(parse(t, withHTTP)))
}

func TestPagesArePartOfThePolicyVersion(t *testing.T) {
	versions := map[string]bool{}
	pages := []string{"", ", pages: {follow: none}", ", pages: {follow: link}", ", pages: {follow: link, max: 2}"}
	for _, more := range pages {
		versions[load(t, t.TempDir(), editHTTP(t, `"/charges/{id}"`, `"/charges/{id}"`+more), httpEnv()).Actions[0].Version()] = true
	}
	assert.Len(t, versions, len(pages))
}
