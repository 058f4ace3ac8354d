package httpaction

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/approvals/token"
	"github.com/countersign-dev/countersign/internal/backend"
)

const idempotencyKey = "Idempotency-Key"

// reserved headers frame the request, route it or prove its approval.
var reserved = []string{
	"Host", "Content-Length", "Transfer-Encoding", "Connection", "Upgrade", "Te", "Trailer", "Expect", "Accept-Encoding",
	idempotencyKey, token.Header,
}

var headerName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

// A Header has a fixed name, and placeholders in its value.
type Header struct {
	Name  string // in canonical form
	Value backend.Text
}

// ParseHeader reads one header.
func ParseHeader(name, value string, scope backend.Scope) (h Header, err error) {
	h.Name = http.CanonicalHeaderKey(name)
	switch {
	case !headerName.MatchString(name):
		return h, errors.New("a header's name has only letters, digits, - and _")
	case slices.Contains(reserved, h.Name):
		return h, errors.New("this header is set by Countersign; remove it")
	case strings.ContainsFunc(value, unicode.IsControl):
		return h, errors.New("a header cannot hold a line break or control character")
	}
	h.Value, err = backend.ParseText(value, scope)
	return h, err
}

func (h Header) set(header http.Header, in approvals.Inputs) error {
	if h.Value.Omitted(in) {
		return nil
	}
	_, whole := h.Value.Only()
	value, err := h.Value.Expand(in, func(_, value string) (string, error) {
		switch {
		case strings.ContainsFunc(value, unicode.IsControl):
			return "", errors.New("a value in a header may not hold a line break or control character")
		case value != strings.TrimSpace(value):
			return "", errors.New("a value in a header may not begin or end with a space")
		case !whole && strings.ContainsAny(value, `,;"\`):
			return "", errors.New("a value that is part of a header may not hold a comma, semicolon, quote or backslash")
		}
		return value, nil
	})
	header.Set(h.Name, value)
	return err
}
