package importer

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

// A service is the draft's entry under services, and what its calls must know of it.
type service struct {
	name    string
	keys    []string // lines of YAML
	notices []string
	// address is the specification's, which may have no host.
	address string
	login
}

type server struct {
	URL       string `json:"url"`
	Variables map[string]struct {
		Default any `json:"default"` // a port is often written as a number
	} `json:"variables"`
}

// pathVariable matches a {name} in a server's address or a path.
var pathVariable = regexp.MustCompile(`\{[^{}]*\}`)

func (s server) address() string {
	return pathVariable.ReplaceAllStringFunc(strings.TrimSpace(s.URL), func(variable string) string {
		if value := s.Variables[strings.Trim(variable, "{}")].Default; value != nil {
			return fmt.Sprint(value)
		}
		return variable
	})
}

// addresses returns where an operation is served, with the usual place first.
func (s *specification) addresses(o *operation) (addresses []string) {
	servers := o.Servers
	if len(servers) == 0 {
		servers = s.Servers
	}
	for _, server := range servers {
		addresses = append(addresses, server.address())
	}
	if len(addresses) > 0 {
		return addresses
	}
	path, scheme := "/"+strings.TrimPrefix(s.BasePath, "/"), "https://"
	if slices.Contains(s.Schemes, "http") && !slices.Contains(s.Schemes, "https") {
		scheme = "http://"
	}
	if s.Host == "" {
		return []string{path}
	}
	return []string{scheme + s.Host + path}
}

func (i OpenAPI) service(spec *specification, chosen []*operation) (s *service, err error) {
	// It is the specification's main address, unless nothing chosen is served there.
	addresses := spec.addresses(&operation{})
	if !slices.ContainsFunc(chosen, func(o *operation) bool { return slices.Contains(spec.addresses(o), addresses[0]) }) {
		addresses = spec.addresses(chosen[0])
	}
	s = &service{name: i.Name, address: addresses[0]}
	if err := i.addBaseURL(s); err != nil {
		return nil, err
	}
	for _, other := range addresses[1:] {
		s.keys = append(s.keys, "# Another server, for --url: "+comment(other))
	}
	if s.login, err = i.login(spec, chosen); err != nil {
		return nil, err
	}
	s.keys, s.notices = append(s.keys, s.lines()...), append(s.notices, s.advice...)
	return s, nil
}

var originAndPath = regexp.MustCompile(`(?s)^((?:[^/]*:)?//[^/]*)?(.*)$`)

func (i OpenAPI) addBaseURL(s *service) error {
	parts := originAndPath.FindStringSubmatch(s.address)
	origin, path := parts[1], strings.TrimRight("/"+strings.TrimLeft(parts[2], "./"), "/")
	if strings.HasPrefix(origin, "//") {
		origin = "https:" + origin
	}
	if given, err := url.Parse(i.URL); err == nil && given.Path != "" {
		origin, path = strings.TrimRight(i.URL, "/"), ""
	} else {
		origin = cmp.Or(i.URL, origin)
	}
	switch {
	case i.URL != "" && !isAddress(origin):
		return errors.New("give --url as in https://api.example.com/v1, with no password or query")
	case !isAddress(cmp.Or(origin, "https://example.com") + path):
		return fmt.Errorf("the specification's address %s cannot be used; give the whole address with --url, ending in / if it has no path", comment(s.address))
	case origin == "":
		variable := i.variable("URL")
		s.keys = append(s.keys, "base_url: "+yamlKey("${"+variable+"}"+path))
		s.notices = append(s.notices, fmt.Sprintf("The specification names no host. Set %s to one, as in https://api.example.com, or import with --url.", variable))
	default:
		s.keys = append(s.keys, "base_url: "+yamlText(origin+path))
		s.notices = append(s.notices, "Calls and credentials go to "+origin+path+".")
	}
	return nil
}

// isAddress is true of a whole address with no query, placeholder or variable.
func isAddress(text string) bool {
	_, err := httpaction.ParseAddress(text, nil)
	return err == nil && !strings.ContainsAny(text, "?{")
}

// variable starts each name with the service's, so that a specification cannot choose which
// of the operator's secrets it is sent.
func (i OpenAPI) variable(suffix string) string {
	return strings.ToUpper(notIdentifier.ReplaceAllString(i.Name, "_")) + "_" + suffix
}
