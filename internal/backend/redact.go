package backend

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// shortestSecret keeps a value such as "1" from being struck out of every answer.
const shortestSecret = 6

// RedactionCost is the memory that it takes to redact a byte and write it as JSON, which may
// spell it with six.
const RedactionCost = 8

// Secrets are credentials that a target was given, and might repeat in an answer or an
// error. Striking them out guards against accidents, not against a hostile target.
type Secrets []string

// Redact strikes the secrets out of text, also where they are URL- or base64-encoded.
// Text that is to be cut short must be redacted first.
func (s Secrets) Redact(text string) string { return s.forms().strike(text) }

// spellings are the ways in which secrets may be written, longest first.
type spellings []string

func (s Secrets) forms() (forms spellings) {
	for _, secret := range slices.Concat(s, s.passwords()) {
		if len(secret) >= shortestSecret {
			quoted := marshal(secret)
			forms = append(forms, secret, string(quoted[1:len(quoted)-1]), url.QueryEscape(secret), base64.RawStdEncoding.EncodeToString([]byte(secret)))
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return forms
}

func (forms spellings) strike(text string) string {
	for _, form := range forms {
		text = strings.ReplaceAll(text, form, "[redacted]")
	}
	return text
}

var urlPassword = regexp.MustCompile(`^[\w+.:-]+://[^:/@]*:([^/]+)@`)

// passwords finds those in secrets such as a database's URL, which a program may repeat alone.
func (s Secrets) passwords() (found Secrets) {
	for _, secret := range s {
		if match := urlPassword.FindStringSubmatch(secret); match != nil {
			decoded, _ := url.PathUnescape(match[1]) // if that fails, it is only used as written
			found = append(found, match[1], decoded)
		}
	}
	return found
}

// RedactJSON strikes the secrets out of the strings and names of one JSON value,
// however they are escaped. It fails if data is not JSON.
func (s Secrets) RedactJSON(data []byte) (json.RawMessage, error) {
	forms, out := s.forms(), bytes.NewBuffer(make([]byte, 0, len(data)+1))
	decoder, encoder := jsontext.NewDecoder(bytes.NewBuffer(data)), jsontext.NewEncoder(out)
	for values := 0; ; {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) && values == 1 {
			return bytes.TrimSpace(out.Bytes()), nil
		} else if err != nil {
			return nil, errors.New("it is not one JSON value") // the decoder's error would quote it
		}
		if token.Kind() == '"' {
			token = jsontext.String(forms.strike(token.String()))
		} else if token.Kind() == '0' && len(forms) > 0 && forms.strike(token.String()) != token.String() {
			token = jsontext.String("[redacted]")
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, errors.New("it is not one JSON value")
		}
		if decoder.StackDepth() == 0 {
			values++
		}
	}
}
