package rig

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
)

// A Browser keeps cookies and follows redirects.
type Browser struct {
	Client *http.Client
	// CSRF is from the last page that had a form.
	CSRF    string
	console *Console
}

// A Page is where a browser ended up.
type Page struct {
	Status int
	Header http.Header
	URL    *url.URL
	HTML   string
}

var (
	tags    = regexp.MustCompile(`<[^>]*>`)
	csrf    = regexp.MustCompile(`name="csrf" value="([^"]+)"`)
	refusal = regexp.MustCompile(`data-refusal="([^"]+)"`)
)

func capture(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// Text is what the page says, on one line.
func (p Page) Text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(p.HTML, " "))), " ")
}

// Refusal is why the decision that led here did not count, or "".
func (p Page) Refusal() string { return capture(refusal, p.HTML) }

// Browser returns one that has not signed in.
func (c *Console) Browser() *Browser {
	jar, err := cookiejar.New(nil)
	require.NoError(c.rig.t, err)
	return &Browser{Client: &http.Client{Jar: jar, Transport: c.proxy.Client().Transport}, console: c}
}

// SignIn returns a browser in which l has signed in.
func (c *Console) SignIn(l Login) *Browser {
	c.rig.t.Helper()
	b := c.Browser()
	page := b.SignIn(l)
	require.Equal(c.rig.t, http.StatusOK, page.Status, page.Text())
	return b
}

// SignIn tries to sign in, and ends on the account's page if that works.
func (b *Browser) SignIn(l Login) Page {
	b.console.rig.t.Helper()
	b.console.Next(l)
	return b.Get("sign-in?next=/console/account")
}

// Request prepares a call of a path under /console/, or of a whole address.
func (b *Browser) Request(method, path, body string) *http.Request {
	if !strings.HasPrefix(path, "http") {
		path = b.console.URL + "/console/" + path
	}
	request, err := http.NewRequestWithContext(b.console.rig.Context(), method, path, strings.NewReader(body))
	require.NoError(b.console.rig.t, err)
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return request
}

// Do sends a request.
func (b *Browser) Do(request *http.Request) Page {
	t := b.console.rig.t
	t.Helper()
	response, err := b.Client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	if token := capture(csrf, string(body)); token != "" {
		b.CSRF = token
	}
	return Page{response.StatusCode, response.Header, response.Request.URL, string(body)}
}

// Get opens a page.
func (b *Browser) Get(path string) Page { return b.Do(b.Request(http.MethodGet, path, "")) }

// Post sends a form of pairs of name and value.
func (b *Browser) Post(path string, pairs ...string) Page {
	form := url.Values{"csrf": {b.CSRF}}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return b.Do(b.Request(http.MethodPost, path, form.Encode()))
}

// Decide sends the form of a request's page.
func (b *Browser) Decide(request, choice, reason string) Page {
	return b.Post("requests/"+request+"/decide", "choice", choice, "reason", reason)
}

// StepUp asks to sign in again for a request, and does that as l.
func (b *Browser) StepUp(request string, l Login) Page {
	b.console.rig.t.Helper()
	page := b.Post("requests/" + request + "/step-up")
	address, leads := strings.CutPrefix(page.Header.Get("Refresh"), "0; url=")
	require.True(b.console.rig.t, leads, page.Text())
	b.console.Next(l)
	return b.Get(address)
}
