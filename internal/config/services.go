package config

import (
	"encoding/json"
	"strings"

	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

// unsetOrigin lets calls be checked when a lenient load lacks the real address. No
// command that loads leniently makes them.
const unsetOrigin = "https://unset.invalid"

// A Service says how to reach an HTTP API.
type Service struct {
	settings   httpaction.Service // without a credential, since that keeps tokens
	credential credential         // nil if there is none
}

// HasAddress is false if a lenient load did not find the service's address.
func (s Service) HasAddress() bool { return s.settings.Origin != unsetOrigin }

func (s Service) open() *httpaction.Service {
	opened := s.settings
	if s.credential != nil {
		opened.Credential = s.credential.open()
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
		s, c := l.readService(entry)
		services[entry.key] = Service{*s.Service, c}
		s.Service = services[entry.key].open()
		l.services[entry.key], l.offline.Services[entry.key] = s, s.Service
	}
	return services
}

func (l *loader) readService(n *node) (_ service, c credential) {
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
	c = l.readCredential(n)
	headers, written := r.headers(n.get("headers"), nil, c != nil)
	s.Headers, s.Secrets = headers, r.secrets
	s.written = encode(struct {
		BaseURL string            `json:"base_url"`
		Headers map[string]string `json:"headers,omitempty"`
	}{base.written, written})
	return s, c
}
