package config

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

// unsetOrigin lets calls be checked when a lenient load lacks the real address. No
// command that loads leniently makes them.
const unsetOrigin = "https://unset.invalid"

var credentialKeys = []string{"token", "basic", "oauth", "token_command"}

// A service is what the calls to it need from its entry.
type service struct {
	*httpaction.Service
	baseURL string
	written json.RawMessage
}

// readServices returns those whose address is known.
func (l *loader) readServices(n *node) map[string]*httpaction.Service {
	l.services = map[string]service{}
	reachable := map[string]*httpaction.Service{}
	for _, entry := range n.entries() {
		entry.checkPrintableKey()
		s := l.readService(entry)
		if l.services[entry.key] = s; s.Origin != unsetOrigin {
			reachable[entry.key] = s.Service
		}
	}
	return reachable
}

func (l *loader) readService(n *node) service {
	n.object(append([]string{"base_url", "headers", "audience"}, credentialKeys...)...)
	s := service{Service: &httpaction.Service{Origin: unsetOrigin, Audience: n.get("audience").text()}, baseURL: unsetOrigin}
	var r httpReader
	base := n.need("base_url", "give the API's address, as in https://api.example.com/v1")
	if text, ok := r.url(base); ok {
		if address, err := httpaction.ParseAddress(text, nil); strings.ContainsAny(text, "?{") {
			base.fail("give an address with no query or placeholder; those belong in a call's url")
		} else if err != nil {
			base.fail("%v", err)
		} else {
			s.baseURL, s.Origin = strings.TrimRight(text, "/"), address.Origin()
			warnIfExposed(base, s.Origin)
		}
	}
	s.Credential = l.readCredential(n)
	headers, written := r.headers(n.get("headers"), nil, s.Credential != nil)
	s.Headers, s.Secrets = headers, r.secrets
	s.written = encode(struct {
		BaseURL string            `json:"base_url"`
		Headers map[string]string `json:"headers,omitempty"`
	}{base.written, written})
	return s
}

func (l *loader) readCredential(service *node) *httpaction.Credential {
	var n *node
	for _, key := range credentialKeys {
		if next := service.get(key); next.given() && n != nil {
			service.failAt(max(n.line, next.line), "%s and %s are both given; keep one", n.key, key)
		} else if next.given() {
			n = next
		}
	}
	switch {
	case n == nil:
		return nil
	case n.key == "basic":
		n.object("user", "password")
		user := n.need("user", "give the user's name").secret().Reveal()
		if strings.Contains(user, ":") {
			n.get("user").fail("a user's name cannot hold a colon; give what follows it as password")
		}
		return httpaction.Basic(user, n.get("password").secret().Reveal())
	case n.key == "oauth":
		return readOAuth(n)
	case n.key == "token_command":
		return l.readTokenCommand(n)
	}
	token := n.secret().Reveal()
	if strings.Contains(token, " ") {
		n.fail("give only the token, which is sent as `Authorization: Bearer TOKEN`; for another scheme, use headers")
	}
	return httpaction.Bearer(token)
}

func readOAuth(n *node) *httpaction.Credential {
	n.object("token_url", "client_id", "client_secret", "scopes", "params")
	client := httpaction.OAuth{
		ClientID:     n.need("client_id", "give the client's ID").secret().Reveal(),
		ClientSecret: n.need("client_secret", "add `client_secret: ${NAME}`").secret().Reveal(),
		Params:       url.Values{},
	}
	tokenURL := n.need("token_url", "give the address that issues tokens")
	if text, ok := new(httpReader).url(tokenURL); ok {
		if address, err := httpaction.ParseAddress(text, nil); err != nil {
			tokenURL.fail("%v", err)
		} else {
			client.TokenURL = text
			warnIfExposed(tokenURL, address.Origin())
		}
	}
	for _, scope := range n.get("scopes").items() {
		client.Scopes = append(client.Scopes, scope.text())
	}
	for _, param := range n.get("params").entries() {
		client.Params.Set(param.key, param.text())
	}
	return client.Credential()
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// readTokenCommand takes a list, or {argv, env} for a program that needs variables.
func (l *loader) readTokenCommand(n *node) *httpaction.Credential {
	var argv, env []string
	list := n
	if n.kind == mapping {
		n.object("argv", "env")
		list = n.need("argv", "give the program and its arguments as a list")
		for _, entry := range n.get("env").entries() {
			if !variableName.MatchString(entry.key) {
				entry.fail("a variable's name has only letters, digits and _")
			}
			env = append(env, entry.key+"="+entry.secret().Reveal())
		}
	}
	if list.given() && (list.kind != sequence || len(list.children) == 0) {
		list.reject("give the program and its arguments as a list, as in [gcloud, auth, print-access-token]; there is no shell")
	}
	for _, item := range list.children {
		text, _ := item.expanded(true)
		argv = append(argv, text)
	}
	return httpaction.TokenCommand(argv, env, l.dir)
}
