package httpaction_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
)

// refuses checks that each of the arguments is refused at the proposal, with no call made.
func refuses(t *testing.T, f *fixture, a *api, arguments ...string) {
	t.Helper()
	for _, args := range arguments {
		assert.Equal(t, approvals.Refused, f.do(args).State, args)
		assert.Empty(t, a.take(), args)
	}
}

func TestAValueStaysInItsSegment(t *testing.T) {
	t.Parallel()
	a := newAPI(t, saying(200, "{}"))
	f := newFixture(t, setup{base: a.URL + "/v1/", run: `url: "/users/{v}/lock"`})
	for value, want := range map[string]string{
		"a?b=c": "a%3Fb%3Dc", "a#b": "a%23b", "a b+c": "a%20b%2Bc", "100%": "100%25", "a;b": "a%3Bb", "@x:1": "%40x%3A1",
		"é\r\n": "%C3%A9%0D%0A", "{n}": "%7Bn%7D", "v1.2": "v1.2", "a..b": "a..b",
	} {
		require.Equal(t, approvals.Applied, f.do(withV(value)).State, value)
		assert.Equal(t, "/v1/users/"+want+"/lock", a.only(t).uri)
	}
	refuses(t, f, a, "{}")
	for _, value := range []string{"", ".", "..", "...", " ", "/", "a/b", `a\b`, "../x", "..;x", ";x", "%2e", "%2E%2e", "%252e", "a%2fb"} {
		refuses(t, f, a, withV(value))
	}
}

func TestSlashesCanBeAllowedButNotDots(t *testing.T) {
	t.Parallel()
	a := newAPI(t, saying(200, "{}"))
	f := newFixture(t, setup{base: a.URL, run: `url: "/branches/{v}", allow_slashes: true`})
	f.do(withV("fix/login"))
	assert.Equal(t, "/branches/fix%2Flogin", a.only(t).uri)
	refuses(t, f, a, withV("a/../b"), withV(`a\..\b`), withV("/a"), withV("a//b"), withV("a/"))
}

func TestAValueStaysInItsParameter(t *testing.T) {
	t.Parallel()
	a := newAPI(t, saying(200, "{}"))
	f := newFixture(t, setup{base: a.URL, run: `url: "/s?q=is:open+{v}&n={n}&flag"`})
	f.do(`{"v":"a&admin=1#/..","n":9007199254740993}`)
	assert.Equal(t, "/s?q=is:open+a%26admin%3D1%23%2F..&n=9007199254740993&flag", a.only(t).uri)
	f.do(withV(""))
	assert.Equal(t, "/s?q=is:open+&flag", a.only(t).uri)
	refuses(t, f, a, "{}")
}

func TestAListInTheQueryIsRepeatedOrJoined(t *testing.T) {
	t.Parallel()
	a := newAPI(t, saying(200, "{}"))
	for style, want := range map[string]string{"*": "v=a%26b&v=7", ",": "v=a%26b,7", "": "v=%5B%22a%26b%22%2C7%5D"} {
		f := newFixture(t, setup{base: a.URL, run: `url: "/s?v={l` + style + `}&n={n` + style + `}"`})
		f.do(`{"l":["a&b",7],"n":1}`)
		assert.Equal(t, "/s?"+want+"&n=1", a.only(t).uri)
		f.do(`{}`)
		assert.Equal(t, "/s", a.only(t).uri)
	}
	refuses(t, newFixture(t, setup{base: a.URL, run: `url: "/s?v={l*}"`}), a, `{"l":[]}`)
	refuses(t, newFixture(t, setup{base: a.URL, run: `url: "/s?v={l,}"`}), a, `{"l":[]}`, `{"l":["a,b"]}`)
}

func TestAValueStaysInItsHeader(t *testing.T) {
	t.Parallel()
	a := newAPI(t, saying(200, "{}"))
	f := newFixture(t, setup{base: a.URL, service: "headers: {X-Team: red, X-Zone: one}", run: `headers: {x-zone: two, X-Count: "{n}", Cookie: "user={v}"}`})
	f.do(withV("ann"))
	header := a.only(t).header
	assert.Equal(t, []string{"red", "two", "user=ann"}, append(append(header["X-Team"], header["X-Zone"]...), header["Cookie"]...))
	assert.NotContains(t, header, "X-Count")
	refuses(t, f, a, withV("a\r\nX-Admin: 1"), withV("a\nb"), withV("a\x00"), withV("a; admin=1"), withV("a,b"), withV(" a"))
}

func TestBodies(t *testing.T) {
	const arguments = `{"l":[1,{"a":true}],"n":9007199254740993,"v":"\",\"admin\":true&x=<{n}"}`
	for run, want := range map[string]struct{ contentType, body string }{
		"method: POST":                  {"application/json", arguments},
		"method: delete, json: null":    {"", ""},
		"method: GET, read_only: false": {"", ""},
		`json: {a: {id: "{n}", text: "#{n}", v: "{v}"}, b: ["{l}", 2, "3", null], gone: "{o}"}`: {
			"application/json", `{"a":{"id":9007199254740993,"text":"#9007199254740993","v":"\",\"admin\":true&x=<{n}"},"b":[[1,{"a":true}],2,"3",null]}`},
		`json: "{l}", headers: {Content-Type: application/json-patch+json}`: {"application/json-patch+json", `[1,{"a":true}]`},
		`form: {id: "{n}", m: {v: "{v}"}, items: "{l}", "x[y]": 1, clear: null, gone: {o: "{o}"}}`: {"application/x-www-form-urlencoded", url.Values{
			"id": {"9007199254740993"}, "m[v]": {`","admin":true&x=<{n}`}, "items[0]": {"1"}, "items[1][a]": {"true"}, "x[y]": {"1"}, "clear": {""},
		}.Encode()},
	} {
		t.Run(run, func(t *testing.T) {
			t.Parallel()
			a := newAPI(t, saying(200, "{}"))
			newFixture(t, setup{base: a.URL, run: run}).do(arguments)
			got := a.only(t)
			assert.Equal(t, want.body, got.body)
			assert.Equal(t, want.contentType, got.header.Get("Content-Type"))
		})
	}
}

func TestAnObjectCannotReachOtherKeysOfAForm(t *testing.T) {
	t.Parallel()
	a := newAPI(t, saying(200, "{}"))
	f := newFixture(t, setup{base: a.URL, run: `form: {m: "{o}", "m[owner]": ann}`})
	refuses(t, f, a, `{"o":{"a][b":1}}`, `{"o":{"":1}}`, `{"o":{"owner":"eve"}}`)
}

func TestAMissingFactStopsTheCall(t *testing.T) {
	for _, run := range []string{`json: {sha: "{facts.f.sha}"}`, `form: {a: ["{facts.f.sha}"]}`, `url: "?sha={facts.f.sha}"`, `headers: {If-Match: "{facts.f.sha}"}`} {
		t.Run(run, func(t *testing.T) {
			t.Parallel()
			a := newAPI(t, saying(200, `{"commit":"abc"}`))
			e := newFixture(t, setup{base: a.URL, facts: "f: {http: {service: api}}", run: run}).do("{}")
			assert.Equal(t, approvals.Refused, e.State)
			assert.Contains(t, e.Reason, "facts.f.sha has no value")
			assert.Equal(t, "GET", a.only(t).method)
		})
	}
}
