package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

const (
	defaultHTTPTimeout = 30 * time.Second
	// defaultWindow is well inside the day for which receivers commonly keep a key.
	defaultWindow = time.Hour
)

var (
	httpKeys    = []string{"service", "method", "url", "allow_slashes", "headers", "json", "form", "timeout", "failed_when", "pages"}
	httpMethods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
)

// A writtenCall is a call as the policy version and the audit log have it: with the
// names of its variables, and not their values.
type writtenCall struct {
	Service      json.RawMessage   `json:"service,omitempty"`
	URL          string            `json:"url,omitempty"`
	AllowSlashes bool              `json:"allow_slashes,omitempty"`
	Headers      map[string]string `json:"headers,omitempty"`
	JSON         json.RawMessage   `json:"json,omitempty"`
	Form         json.RawMessage   `json:"form,omitempty"`
	FailedWhen   string            `json:"failed_when,omitempty"`
	Pages        *writtenPages     `json:"pages,omitempty"`
}

func (l *loader) readHTTPSource(n *node, scope []string) approvals.Source {
	if !n.object(httpKeys...) {
		return nil
	}
	return l.readHTTPReader(n, scope, readMethod(n, http.MethodGet))
}

func (l *loader) readHTTPReader(n *node, scope []string, method string) *httpaction.Reader {
	if method != http.MethodGet && method != http.MethodPost {
		n.get("method").fail("a read must change nothing; use GET, or POST for a search")
	}
	return &httpaction.Reader{Call: l.readCall(n, scope, method, httpaction.Body{}), Select: n.parent.get("select").text()}
}

func (l *loader) readHTTPRunner(n *node, scope []string) approvals.Runner {
	if !n.object(slices.Concat(httpKeys, []string{"idempotent", "read_only"})...) {
		return nil
	}
	method := readMethod(n, "")
	if n.get("read_only").boolean(method == http.MethodGet) {
		if n.has("idempotent") {
			n.get("idempotent").fail("this call only reads, so it is always safe to repeat; remove the line, or set `read_only: false`")
		}
		return l.readHTTPReader(n, scope, cmp.Or(method, http.MethodGet))
	}
	if n.has("pages") {
		n.get("pages").reject("only a read has pages; remove this, or write `method: GET` or `read_only: true`")
	}
	body := httpaction.Arguments()
	if method == http.MethodGet {
		body = httpaction.Body{}
	}
	w := &httpaction.Writer{Call: l.readCall(n, scope, cmp.Or(method, http.MethodPost), body), Idempotent: readWindow(n.get("idempotent"))}
	if w.Idempotent > 0 && w.Window() == 0 {
		n.get("idempotent").fail("the window must be longer than the timeout of %v, or no call could be repeated in it", w.Timeout)
	}
	return w
}

func readMethod(call *node, fallback string) string {
	n := call.get("method")
	method := strings.ToUpper(n.text())
	if method != "" && !slices.Contains(httpMethods, method) {
		n.fail("choose from %s", strings.Join(httpMethods, ", "))
		return fallback
	}
	return cmp.Or(method, fallback)
}

func readWindow(n *node) time.Duration {
	switch strings.ToLower(n.text()) {
	case "true":
		return defaultWindow
	case "false", "":
		return 0
	}
	return n.duration(0)
}

// readCall uses body unless the call has its own.
func (l *loader) readCall(n *node, scope []string, method string, body httpaction.Body) httpaction.Call {
	s := service{Service: &httpaction.Service{}}
	if n.has("service") {
		var known bool
		if s, known = l.services[n.get("service").name("service", slices.Sorted(maps.Keys(l.services)))]; !known {
			s = service{Service: &httpaction.Service{}, baseURL: unsetOrigin}
		}
	}
	var r httpReader
	call := httpaction.Call{Service: s.Service, Method: method, Body: body, Timeout: n.get("timeout").duration(defaultHTTPTimeout)}
	call.Address = r.address(n, s.baseURL, scope)
	if call.Address.Origin() == unsetOrigin {
		l.cfg.Unaddressed = append(l.cfg.Unaddressed, n.keyPath())
	}
	call.Address.AllowSlashes = n.get("allow_slashes").boolean(false)
	written := writtenCall{Service: s.written, URL: n.get("url").written, AllowSlashes: call.Address.AllowSlashes}
	call.Headers, written.Headers = r.headers(n.get("headers"), scope, s.Credential != nil)

	switch asJSON, asForm := n.get("json"), n.get("form"); {
	case asJSON.given() && asForm.given():
		n.oneOf("json", "form")
	case method == http.MethodGet && (asJSON.given() || asForm.given()):
		n.failAt(max(asJSON.line, asForm.line), "a GET has no body; put the values in the url, or set `method: POST`")
	case asJSON.kind == null && asJSON.written != "":
		call.Body, written.JSON = httpaction.Body{}, json.RawMessage("null")
	case asJSON.given():
		call.Body, written.JSON = r.body(asJSON, scope, httpaction.JSON)
	case asForm.given() && asForm.kind != mapping:
		asForm.fail("expected `name: value` entries, indented below it or in { }")
	case asForm.given():
		call.Body, written.Form = r.body(asForm, scope, httpaction.Form)
	}
	if written.FailedWhen = n.get("failed_when").text(); written.FailedWhen != "" {
		var err error
		if call.FailedWhen, err = httpaction.ParseCondition(written.FailedWhen); err != nil {
			n.get("failed_when").fail("%v", err)
		}
	}
	call.Pages, written.Pages = readPages(n, s.baseURL)
	call.Secrets, call.Written = r.secrets, encode(written)
	return call
}

// address joins a call's url to base, which is empty if the call has no service.
func (r *httpReader) address(call *node, base string, scope []string) httpaction.Address {
	if base == "" {
		call.need("url", "give a whole address, or name a service")
	}
	n := call.get("url")
	text, ok := r.url(n)
	switch {
	case !ok && base == "":
		text = unsetOrigin
	case ok && base != "" && text[0] != '/' && text[0] != '?':
		n.fail("with a service, give only what follows its base_url, beginning with a slash")
		text = ""
	}
	address, err := httpaction.ParseAddress(base+text, scope)
	if err != nil {
		n.fail("%v", err)
		address, _ = httpaction.ParseAddress(unsetOrigin, nil) // so that the action still counts as a write
	} else if base == "" {
		warnIfExposed(n, address.Origin())
	}
	return address
}
