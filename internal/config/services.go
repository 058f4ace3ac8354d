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

// A Service says how to reach an HTTP API.
type Service struct {
	settings      httpaction.Service            // without a credential, since that keeps tokens
	newCredential func() *httpaction.Credential // nil if there is none
}

// HasAddress is false if a lenient load did not find the service's address.
func (s Service) HasAddress() bool { return s.settings.Origin != unsetOrigin }

func (s Service) open() *httpaction.Service {
	opened := s.settings
	if s.newCredential != nil {
		opened.Credential = s.newCredential()
	}
	return &opened
}

// A service is what the calls to it need from its entry.
type service struct {
	*httpaction.Service
	baseURL string
	written json.RawMessage
}

// onService turns a reader of HTTP calls into one of builders. Each gives its own copy
// of the call, which uses the service of the back ends that it is built on.
func onService[T comparable](read func(*loader, *node, []string) T) func(*loader, *node, []string) builder[T] {
	return func(l *loader, n *node, scope []string) builder[T] {
		var none T
		call, name := read(l, n, scope), n.get("service").text()
		if call == none {
			return nil
		}
		if _, named := l.cfg.Services[name]; !named {
			return constant(call)
		}
		return func(b *Backends) (T, error) { return withService(call, b.Services[name]).(T), nil }
	}
}

func withService(call any, s *httpaction.Service) any {
	if reader, ok := call.(*httpaction.Reader); ok {
		copied := *reader
		copied.Service = s
		return &copied
	}
	copied := *call.(*httpaction.Writer)
	copied.Service = s
	return &copied
}

func (l *loader) readServices(n *node) map[string]Service {
	l.services = map[string]service{}
	services := map[string]Service{}
	for _, entry := range n.entries() {
		entry.checkPrintableKey()
		s, newCredential := l.readService(entry)
		services[entry.key] = Service{*s.Service, newCredential}
		s.Service = services[entry.key].open()
		l.services[entry.key], l.offline.Services[entry.key] = s, s.Service
	}
	return services
}

func (l *loader) readService(n *node) (_ service, newCredential func() *httpaction.Credential) {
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
	newCredential = l.readCredential(n)
	headers, written := r.headers(n.get("headers"), nil, newCredential != nil)
	s.Headers, s.Secrets = headers, r.secrets
	s.written = encode(struct {
		BaseURL string            `json:"base_url"`
		Headers map[string]string `json:"headers,omitempty"`
	}{base.written, written})
	return s, newCredential
}

func (l *loader) readCredential(service *node) func() *httpaction.Credential {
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
		password := n.get("password").secret().Reveal()
		return func() *httpaction.Credential { return httpaction.Basic(user, password) }
	case n.key == "oauth":
		return readOAuth(n)
	case n.key == "token_command":
		return l.readTokenCommand(n)
	}
	token := n.secret().Reveal()
	if strings.Contains(token, " ") {
		n.fail("give only the token, which is sent as `Authorization: Bearer TOKEN`; for another scheme, use headers")
	}
	return func() *httpaction.Credential { return httpaction.Bearer(token) }
}

func readOAuth(n *node) func() *httpaction.Credential {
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
	return client.Credential
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// readTokenCommand takes a list, or {argv, env} for a program that needs variables.
func (l *loader) readTokenCommand(n *node) func() *httpaction.Credential {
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
	dir := l.dir
	return func() *httpaction.Credential { return httpaction.TokenCommand(argv, env, dir) }
}
