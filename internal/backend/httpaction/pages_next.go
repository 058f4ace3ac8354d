package httpaction

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
)

// A Next is CEL over an answer that gives the cursor or link of the next page.
type Next struct{ expression }

// ParseNext compiles pages.next.
func ParseNext(source string) (*Next, error) {
	e, out, err := parseExpression(source)
	if err == nil && out.Kind() == types.BoolKind {
		err = errors.New("this must give the cursor or the link, and null on the last page, not true or false")
	}
	return &Next{e}, err
}

// pointer returns the cursor or link of the page after a, or "" if there is none.
func (p Pages) pointer(a *answer) (string, error) {
	if p.Next == nil {
		return nextLink(a.header.Values("Link")), nil
	}
	out, err := p.Next.evaluate(a)
	if err != nil {
		return "", err
	}
	switch out.(type) {
	case types.Null:
		return "", nil
	case types.String, types.Int:
		return fmt.Sprint(out.Value()), nil
	}
	return "", errors.New("it gives neither text, a whole number nor null")
}

// These follow RFC 8288. Go's libraries for it split at each comma, even one inside a link.
const quoted = `"(?:[^"\\]|\\.)*"`

var (
	link          = regexp.MustCompile(`<([^>]*)>((?:[^,"]|` + quoted + `)*)`)
	linkParameter = regexp.MustCompile(`;\s*([\w*-]+)\s*=\s*(` + quoted + `|[^;\s]*)`)
)

func nextLink(headers []string) string {
	for _, match := range link.FindAllStringSubmatch(strings.Join(headers, ","), -1) {
		var isNext, isEmpty bool
		for _, p := range linkParameter.FindAllStringSubmatch(strings.ToLower(match[2]), -1) {
			words := strings.Fields(strings.Trim(p[2], `"'`))
			isNext = isNext || p[1] == "rel" && slices.Contains(words, "next")
			// Sentry has a next link on every page, and marks the one that leads to nothing.
			isEmpty = isEmpty || p[1] == "results" && slices.Contains(words, "false")
		}
		if isNext && !isEmpty {
			return strings.TrimSpace(match[1])
		}
	}
	return ""
}

// address returns where the next page is, or nil if that is outside the service. It is
// made from the current address, so no answer can choose the scheme or the host.
func (p Pages) address(current *url.URL, pointer string) *url.URL {
	next := *current
	if p.Param != "" {
		pairs := slices.DeleteFunc(strings.Split(current.RawQuery, "&"), func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			name, _ = url.QueryUnescape(name) // the operator's names have been checked
			return pair == "" || name == p.Param
		})
		next.RawQuery = strings.Join(append(pairs, escape(p.Param)+"="+escape(pointer)), "&")
		return &next
	}
	target, err := current.Parse(pointer)
	if err != nil {
		return nil
	}
	next.RawQuery = strings.ReplaceAll(target.RawQuery, " ", "%20")
	switch {
	case p.Base != nil && sameOrigin(target, current) && isBelow(target, p.Base):
		next.Path, next.RawPath = target.Path, target.RawPath
	case target.RawQuery != "" && strings.HasSuffix(target.EscapedPath(), current.EscapedPath()):
		// It is the same list, perhaps under the server's public address. Only the query is taken.
	default:
		return nil
	}
	return &next
}

func sameOrigin(a, b *url.URL) bool {
	usual := map[string]string{"http": "80", "https": "443"}[a.Scheme]
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && cmp.Or(a.Port(), usual) == cmp.Or(b.Port(), usual)
}

// isBelow also refuses a path that some server would resolve to another place.
func isBelow(target, base *url.URL) bool {
	rest, below := strings.CutPrefix(target.Path, base.Path+"/")
	_, err := Address{AllowSlashes: true}.escapeSegment("", strings.TrimSuffix(rest, "/"))
	return below && err == nil
}
