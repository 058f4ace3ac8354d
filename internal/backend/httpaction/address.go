package httpaction

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
)

// An Address is a URL with placeholders in its path and in the values of its query.
type Address struct {
	// AllowSlashes lets a value in the path hold a slash, sent as %2F. Many servers decode
	// that before they route, and for them it would move the request.
	AllowSlashes bool

	origin string
	path   backend.Text
	query  []parameter
}

type parameter struct {
	name  string // with its =, if it has one
	value backend.Text
	list  listStyle
}

var (
	origin = regexp.MustCompile(`^(?i:https?)://([\w.-]+|\[[\dA-Fa-f:.]+\])(:\d{1,5})?`)

	// Given any other character, net/url would escape the path afresh and undo our %2F.
	escaped = regexp.MustCompile(`^([\w\-.~!$&'()*+,;=:@/?\[\]]|%[\dA-Fa-f]{2})*$`)
)

// ParseAddress reads a whole URL. Its errors do not quote it, as it may hold a secret.
func ParseAddress(source string, scope backend.Scope) (a Address, err error) {
	a.origin = strings.ToLower(origin.FindString(source))
	path, query, hasQuery := strings.Cut(source[len(a.origin):], "?")
	if a.origin == "" || path != "" && path[0] != '/' {
		return a, errors.New("begin with https://HOST/, with no placeholder or password before that slash, so that no value can choose where the call goes")
	}
	if a.path, err = parsePiece(path, scope); err != nil || !hasQuery {
		return a, err
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(pair, "=")
		if !escaped.MatchString(name) {
			return a, errors.New("write out the name of each query parameter, percent-encoded; a placeholder goes after the =")
		}
		p := parameter{name: pair[:min(len(name)+1, len(pair))]}
		value, list := cutListStyle(pair[len(p.name):])
		p.list = list
		if p.value, err = parsePiece(value, scope); err != nil {
			return a, err
		}
		a.query = append(a.query, p)
	}
	return a, nil
}

func parsePiece(source string, scope backend.Scope) (backend.Text, error) {
	text, err := backend.ParseText(source, scope)
	if slices.ContainsFunc(text, func(p backend.Part) bool { return !escaped.MatchString(p.Literal) }) {
		err = errors.New("percent-encode spaces, #, braces, a lone % and all that is not ASCII")
	}
	return text, err
}

// Origin is the scheme, the host and the port if one was written.
func (a Address) Origin() string { return a.origin }

func (a Address) expand(in approvals.Inputs) (string, error) {
	path, err := a.path.Expand(in, a.escapeSegment)
	if err != nil {
		return "", err
	}
	var pairs []string
	for _, p := range a.query {
		if p.value.Omitted(in) {
			continue
		}
		values, err := p.values(in)
		if err != nil {
			return "", err
		}
		for _, value := range values {
			pairs = append(pairs, p.name+value)
		}
	}
	if len(pairs) > 0 {
		path += "?" + strings.Join(pairs, "&")
	}
	return a.origin + path, nil
}

// escape leaves only letters, digits and -._~, which mean nothing anywhere in a URL.
func escape(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// pathSigns matches what a server that decodes a path twice would take for . / or \.
var pathSigns = regexp.MustCompile(`(?i)%(25)*(2e|2f|5c)`)

// escapeSegment refuses what escaping cannot make safe.
func (a Address) escapeSegment(_, value string) (string, error) {
	segments := strings.Split(strings.ReplaceAll(value, `\`, "/"), "/")
	if len(segments) > 1 && !a.AllowSlashes {
		return "", errors.New("a value in the path may not hold a slash")
	}
	if pathSigns.MatchString(value) {
		return "", errors.New("a value in the path may not hold an encoded dot or slash")
	}
	for _, segment := range segments {
		// Some servers drop what follows a semicolon, and then resolve the dots.
		if name, _, _ := strings.Cut(segment, ";"); strings.Trim(name, ". ") == "" {
			return "", errors.New("a value in the path may not be empty or only dots")
		}
	}
	return escape(value), nil
}
