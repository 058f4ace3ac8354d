package importer

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

// A loginKind ranks ways to log in. A key in a query comes late, since addresses end up in logs.
type loginKind int

const (
	bearerLogin loginKind = iota
	oauthLogin
	authorizationLogin
	basicLogin
	headerLogin
	queryLogin
)

// A login is a service's credentials, each read from a variable.
type login struct {
	// way names its security schemes. It is empty if it does not come from the specification.
	way  string
	kind loginKind

	comments, credential, headers []string // lines of YAML
	query                         []string // pairs for each call's address
	// fills are the parameters that it sets, by their place.
	fills  []place
	advice []string
}

func (l login) lines() []string {
	return slices.Concat(l.comments, l.credential, block("headers", l.headers))
}

func (i OpenAPI) newLogin(spec *specification, schemes jsonObject, way requirement) (login, error) {
	l, variables := login{way: way.String()}, nameSet{}
	variable := func(suffix, meaning string) string {
		name := variables.name(i.variable(suffix))
		l.advice = append(l.advice, "Set "+name+" to "+meaning+".")
		return name
	}
	for _, name := range slices.Sorted(maps.Keys(way)) {
		scheme, err := follow[securityScheme](spec, schemes[name])
		if err == nil {
			err = l.add(scheme, way[name], variable)
		}
		if err != nil {
			return l, err
		}
		if scheme.Description != "" {
			l.comments = append(l.comments, "# "+comment(scheme.Description))
			l.advice = append(l.advice, "The specification says: "+comment(scheme.Description))
		}
	}
	return l, nil
}

func (l *login) add(s securityScheme, scopes []string, variable func(suffix, meaning string) string) error {
	tokenURL := s.Flows.ClientCredentials.TokenURL
	if s.Flow == "application" {
		tokenURL = s.TokenURL
	}
	at, kind := placeOf("header", "Authorization"), bearerLogin
	switch named := strings.ToLower(s.Type + " " + s.Scheme); {
	case s.Type == "oauth2" && isAddress(tokenURL):
		kind, l.credential = oauthLogin, block("oauth", []string{
			"token_url: " + yamlText(tokenURL),
			"client_id: " + yamlVariable(variable("CLIENT_ID", "the OAuth client's ID")),
			"client_secret: " + yamlVariable(variable("CLIENT_SECRET", "its secret, which is sent to "+tokenURL)),
			"scopes: " + yamlList(slices.DeleteFunc(scopes, func(scope string) bool { return strings.TrimSpace(scope) == "" })),
		})
	case s.Type == "oauth2", s.Type == "openIdConnect", named == "http bearer":
		l.credential = []string{"token: " + yamlVariable(variable("TOKEN", "a bearer token"))}
	case s.Type == "basic", named == "http basic":
		kind, l.credential = basicLogin, block("basic", []string{
			"user: " + yamlVariable(variable("USER", "the user's name")), "password: " + yamlVariable(variable("PASSWORD", "the password")),
		})
	case s.Type == "apiKey" && s.In == "query" && s.Name != "":
		at, kind = placeOf(s.In, s.Name), queryLogin
		l.query = append(l.query, url.QueryEscape(s.Name)+"=${"+variable("API_KEY", "the query parameter "+comment(s.Name)+", percent-encoded")+"}")
	case s.Type == "apiKey" && (s.In == "header" || s.In == "cookie"):
		header, prefix, suffix := s.Name, "", "API_KEY"
		if s.In == "cookie" {
			header, prefix = "Cookie", url.QueryEscape(s.Name)+"="
		}
		if _, err := httpaction.ParseHeader(header, "", nil); err != nil {
			return errors.New("its header cannot be set")
		}
		if kind = headerLogin; placeOf("header", header) == at {
			kind, suffix = authorizationLogin, "AUTHORIZATION"
		}
		at = placeOf("header", header)
		value := prefix + "${" + variable(suffix, fmt.Sprintf("the whole value of the %s %s", s.In, comment(s.Name))) + "}"
		l.headers = append(l.headers, yamlKey(header)+": "+yamlKey(value))
	default:
		return errors.New("a service cannot log in that way")
	}
	if slices.Contains(l.fills, at) {
		return errors.New("it puts two credentials in one place")
	}
	l.fills, l.kind = append(l.fills, at), max(l.kind, kind)
	return nil
}

// A place is where a parameter goes.
type place struct{ in, name string }

func placeOf(in, name string) place {
	if in == "header" {
		name = http.CanonicalHeaderKey(name)
	}
	return place{in, name}
}
