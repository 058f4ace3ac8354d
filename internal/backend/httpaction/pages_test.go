package httpaction_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/approvals"
)

// A page is an answer. In its link, HOST stands for the server's own address.
type page struct {
	body, link, total string
	status            int
}

// book answers each address with its page, and any other with 404.
func book(pages map[string]page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p, found := pages[r.RequestURI]
		if !found {
			p.status = http.StatusNotFound
		}
		w.Header().Set("Link", strings.ReplaceAll(p.link, "HOST", "http://"+r.Host))
		w.Header().Set("X-Total-Count", p.total)
		saying(max(p.status, http.StatusOK), p.body)(w, r)
	}
}

func next(address string) string { return "<" + address + `>; rel="next"` }

func TestPagedReads(t *testing.T) {
	const link, cursor = "pages: {follow: link}", "pages: {follow: cursor, next: value.next, param: after}"
	three := map[string]page{"/v1/l": {body: "[1,2]", link: next("HOST/v1/l?p=2")}, "/v1/l?p=2": {body: "[]", link: next("?p=3")}, "/v1/l?p=3": {body: "[3]"}}
	two := func(first, header, address, second string) map[string]page {
		return map[string]page{"/v1/l": {body: first, link: header}, address: {body: second}}
	}
	for name, c := range map[string]struct {
		pages                        map[string]page
		run, result, reason, retried string
	}{
		"links":            {pages: three, run: link, result: "[1,2,3]"},
		"just enough":      {pages: three, run: "pages: {follow: link, max: 3}", result: "[1,2,3]"},
		"too many":         {pages: three, run: "pages: {follow: link, max: 2}", result: "[1,2]", reason: "The list is incomplete: there are more pages than the 2"},
		"not configured":   {pages: three, result: "[1,2]", reason: "The list is incomplete: there are more pages"},
		"told not to":      {pages: three, run: "pages: {follow: none}", result: "[1,2]", reason: "The list is incomplete"},
		"only a total":     {pages: map[string]page{"/v1/l": {body: "[1]", total: "2"}}, result: "[1]", reason: "counts more items"},
		"a total that met": {pages: map[string]page{"/v1/l": {body: "[1]", total: "1"}}, run: link, result: "[1]"},
		"links that stop short": {
			pages: map[string]page{"/v1/l": {body: "[1]", link: next("?p=2"), total: "3"}, "/v1/l?p=2": {body: "[2]", total: "3"}},
			run:   link, result: "[1,2]", reason: "counts more items",
		},
		"links that reach the total": {
			pages: map[string]page{"/v1/l": {body: "[1]", link: next("?p=2"), total: "2"}, "/v1/l?p=2": {body: "[2]", total: "2"}},
			run:   link, result: "[1,2]",
		},
		"a total of the named items": {
			pages: map[string]page{"/v1/l": {body: `{"r":{"d":[1]}}`, total: "2"}},
			run:   "pages: {follow: link, items: value.r.d}", result: `{"r":{"d":[1]}}`, reason: "counts more items",
		},
		"no such list": {run: link, result: "null"},
		"an awkward header": {
			pages: two("[1]", `</a>; title="x, <b>; rel=next"; rel=last, <HOST/v1/m?f=a,b;c>;REL="prefetch Next"`, "/v1/m?f=a,b;c", "[2]"), run: link, result: "[1,2]",
		},
		"a link to nothing": {pages: two("[1]", next("?p=2")+`; results="false"`, "", ""), result: "[1]"},
		"a circle":          {pages: two("[1]", next("HOST/v1/l"), "", ""), run: link, result: "[1]", reason: "read already"},
		"objects":           {pages: two(`{"n":1,"d":[1]}`, next("?p=2"), "/v1/l?p=2", `{"n":2,"d":[2]}`), run: link, result: `{"d":[1,2],"n":2}`},
		"two lists":         {pages: two(`{"a":[1],"b":[]}`, next("?p=2"), "", ""), run: link, result: `{"a":[1],"b":[]}`, reason: "pages.items"},
		"a page of no list": {pages: two("[1]", next("?p=2"), "/v1/l?p=2", `{"ok":false}`), run: link, result: "[1]", reason: "no list was found"},
		"a link in the body": {
			pages: two(`{"r":{"d":[1]},"next":"/v1/l?p=2"}`, "", "/v1/l?p=2", `{"r":{"d":[2]},"next":""}`),
			run:   "pages: {follow: link, next: value.next, items: value.r.d}", result: `{"next":"","r":{"d":[1,2]}}`,
		},
		"cursors": {
			pages: map[string]page{
				"/v1/l": {body: `{"d":[1],"next":"a&b c"}`}, "/v1/l?after=a%26b%20c": {body: `{"d":[2],"next":9007199254740993}`},
				"/v1/l?after=9007199254740993": {body: `{"d":[3],"next":null}`},
			},
			run: cursor, result: `{"d":[1,2,3],"next":null}`,
		},
		"a misspelt cursor": {pages: two(`{"d":[1],"Next":"a"}`, "", "", ""), run: cursor, reason: "pages.next could not be evaluated"},
		"a lost page":       {pages: two("[1]", next("?p=2"), "", ""), run: link, reason: "answered 404"},
		"a failed page":     {pages: two("[1]", next("?p=2"), "/v1/l?p=2", "[0]"), run: link + ", failed_when: 'value[0] == 0'", reason: "page 2: "},
		"a broken page":     {pages: map[string]page{"/v1/l": three["/v1/l"], "/v1/l?p=2": {status: 502}}, run: link, retried: "502"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newAPI(t, book(c.pages))
			e := newFixture(t, setup{base: a.URL + "/v1", service: "token: dummy-token", run: "method: GET, url: /l, " + c.run}).do("{}")
			assert.Equal(t, c.result, string(e.Result))
			assert.Contains(t, e.Reason, c.reason)
			assert.Equal(t, c.reason == "", e.Reason == "", e.Reason)
			assert.Contains(t, e.retried, c.retried)
			for _, got := range a.take() {
				assert.Equal(t, "Bearer dummy-token", got.header.Get("Authorization"))
			}
		})
	}
}

func TestALinkNeverLeadsOutsideTheService(t *testing.T) {
	t.Parallel()
	other := newAPI(t, saying(200, "[9]"))
	a := newAPI(t, func(w http.ResponseWriter, r *http.Request) {
		pages := map[string]page{"/v1/l?p=2": {body: "[2]"}}
		if to := r.URL.Query().Get("to"); to != "" {
			pages[r.RequestURI] = page{body: "[1]", link: next(to)}
		}
		book(pages)(w, r)
	})
	f := newFixture(t, setup{base: a.URL + "/v1", service: "token: dummy-token", run: `method: GET, url: "/l?to={v}", pages: {follow: link}`})
	for _, address := range []string{other.URL + "/v1/m?p=2", other.URL + "/v1/l", "/admin", "/v1x/m", "/v1/../admin", "/v1/%2e%2e/admin", "/v1/%252e%252e/admin", "/v1/..;/admin", `/v1/..\admin`, "%"} {
		e := f.do(withV(address))
		assert.Equal(t, "[1]", string(e.Result), address)
		assert.Contains(t, e.Reason, "outside the service's base_url", address)
		a.only(t)
	}
	for _, publicName := range []string{other.URL + "/v1/l?p=2", other.URL + "/git/v1/l?p=2"} {
		e := f.do(withV(publicName))
		assert.Equal(t, "[1,2]", string(e.Result))
		assert.Empty(t, e.Reason)
	}
	assert.Empty(t, other.take())
}

func TestAFactThatIsOnePageOfSeveral(t *testing.T) {
	pages := map[string]page{
		"/l": {body: `[{"id":1},{"id":2}]`, link: next("?p=2")}, "/l?p=2": {body: `[{"id":3}]`},
		"/search": {body: `{"total":3,"about":{"title":"[WIP] a"},"items":[{"id":1}]}`, link: next("?p=2")}, "/": {body: "{}"},
		"/l?_limit=2": {body: `[{"id":1},{"id":2}]`, total: "3"},
	}
	for _, query := range []string{"per_page=2", "q=a&pageSize=2", "page%5Bsize%5D=2", "limit=0", "size=large", "credit_limit=2", "page=1"} {
		pages["/l?"+query] = pages["/l"]
	}
	for _, c := range []struct{ call, selection, want string }{
		{"url: /l", "", ""},
		{"url: /l", "size(value)", ""},
		{"url: /l", "size(value) < 3", ""},
		{"url: /l", "size(value) == 2", ""},
		{"url: /l", "value.exists(r, r.id == 3)", ""},
		{"url: /l", "value[size(value) - 1].id", ""},
		{"url: /l, pages: {follow: link, max: 1}", "", ""},
		{"url: '/l?per_page=2', pages: {follow: link, max: 1}", "", ""},
		{"url: '/l?per_page={n}'", "", ""}, // which is not given
		{"url: '/l?limit=0'", "", ""},
		{"url: '/l?size=large'", "", ""},
		{"url: '/l?credit_limit=2'", "", ""},
		{"url: '/l?page=1'", "", ""},
		{"url: /search", "value.items", ""},
		{"url: /l, pages: {follow: link}", "size(value)", "3"},
		{"url: /l, pages: {follow: none}", "size(value)", "2"},
		{"url: '/l?per_page=2'", "", `[{"id":1},{"id":2}]`},
		{"url: '/l?q=a&pageSize=2'", "size(value)", "2"},
		{"url: '/l?page%5Bsize%5D=2'", "size(value)", "2"},
		{"url: '/l?_limit=2'", "size(value)", "2"},
		{"url: /search", "value.about", `{"title":"[WIP] a"}`},
		{"url: /l", "size(value) > 0 ? value[0].id : 0", "1"},
		{"url: /l", "value.size() >= 2", "true"},
		{"url: /search", "[value.total, value.items[0].id]", "[3,1]"},
	} {
		t.Run(c.call+" "+c.selection, func(t *testing.T) {
			t.Parallel()
			a := newAPI(t, book(pages))
			fact := "http: {service: api, " + c.call + "}"
			if c.selection != "" {
				fact += ", select: " + strconv.Quote(c.selection)
			}
			e := newFixture(t, setup{base: a.URL, facts: "f: {" + fact + "}", run: `json: "{facts.f}"`}).do("{}")
			if c.want == "" {
				assert.Equal(t, approvals.Refused, e.State)
				assert.Contains(t, e.Reason, "fact f: the list is incomplete")
			} else {
				assert.Equal(t, approvals.Applied, e.State, e.Reason)
				seen := a.take()
				assert.JSONEq(t, c.want, seen[len(seen)-1].body)
			}
		})
	}
}
