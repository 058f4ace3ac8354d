package config

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

// An httpReader reads the parts of a request, and collects what in them must stay secret.
// Nothing says which variables are, so all of them count, except for a scheme and host.
type httpReader struct {
	secrets backend.Secrets
}

var (
	originAtStart  = regexp.MustCompile(`^(?i:https?)://[^/?]*`)
	credentialName = regexp.MustCompile(`(?i)auth|token|key|secret|passw|cookie|signature|credential`)
)

// variables returns the values that n's variables have in the environment.
func variables(n *node) (values []string) {
	for _, match := range reference.FindAllStringSubmatch(n.written, -1) {
		if match[1] == "" {
			continue // an escape
		}
		value, _ := n.loader.opts.Getenv(match[1])
		if text, err := backend.ParseText(value, nil); err != nil || len(text) > 0 && text[0].Literal != value {
			n.fail("the variable %s holds text that looks like a placeholder; write placeholders in this file", match[1])
		} else if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}

func (r *httpReader) url(n *node) (text string, ok bool) {
	text, ok = n.expanded(true)
	if text = strings.TrimSpace(text); ok && text == "" {
		n.reportMissing(true, "the value is empty; give one or remove the line")
	}
	for _, value := range variables(n) {
		if !strings.Contains(originAtStart.FindString(text), value) {
			r.secrets = append(r.secrets, urlSecrets(originAtStart.ReplaceAllString(value, ""))...)
		}
	}
	if !ok || text == "" || n.failed {
		return "", false
	}
	return text, true
}

// shortestKey tells a key in a webhook's address from a word such as "services".
const shortestKey = 16

// urlSecrets lists a piece of a URL with the parts of it that a target may repeat alone.
func urlSecrets(piece string) []string {
	secrets := []string{piece}
	for _, part := range strings.FieldsFunc(piece, func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
		if len(part) >= shortestKey {
			secrets = append(secrets, part)
		}
	}
	for _, secret := range secrets {
		if decoded, err := url.PathUnescape(secret); err == nil && decoded != secret {
			secrets = append(secrets, decoded)
		}
	}
	return secrets
}

func warnIfExposed(n *node, origin string) {
	if u, err := url.Parse(origin); err == nil && u.Scheme == "http" && u.Hostname() != "localhost" {
		if ip, _ := netip.ParseAddr(u.Hostname()); !ip.IsLoopback() {
			n.warn("plain http sends credentials and approval tokens over the network unencrypted; use https")
		}
	}
}

// headers also returns them as written. A credential counts as one even if it is written out.
func (r *httpReader) headers(n *node, scope []string, authorised bool) (headers []httpaction.Header, written map[string]string) {
	written = map[string]string{}
	for _, entry := range n.entries() {
		values := variables(entry)
		if entry.kind == mapping && !entry.has("file") {
			entry.reject("expected a value or {file: PATH}; put a placeholder in quotes")
		}
		if entry.failed {
			continue
		}
		h, err := httpaction.ParseHeader(entry.key, entry.secret().Reveal(), scope)
		switch _, twice := written[h.Name]; {
		case err != nil && entry.kind == mapping:
			entry.fail("this header cannot be set, or its file holds text that looks like a placeholder")
		case err != nil:
			entry.fail("%v", err)
		case twice:
			entry.fail("this header is given twice; keep one")
		case authorised && h.Name == "Authorization":
			entry.fail("the service's credentials set this header; keep one of them")
		}
		written[h.Name] = entry.written
		if entry.kind == mapping || credentialName.MatchString(h.Name) {
			written[h.Name] = ""
			parts := h.Value
			if len(parts) == 0 { // a lenient load lacks the secret, and must still give the server's version
				parts, _ = backend.ParseText(cmp.Or(reference.ReplaceAllString(entry.written, redacted), redacted), scope)
			}
			for _, part := range parts {
				if part.Name != "" {
					written[h.Name] += "{" + part.Name + "}"
				} else {
					written[h.Name] += redacted
					values = append(values, part.Literal)
				}
			}
		}
		for _, value := range values {
			// After a scheme such as Bearer, the rest may be repeated alone.
			r.secrets = append(r.secrets, value, value[strings.LastIndexByte(value, ' ')+1:])
		}
		headers = append(headers, h)
	}
	return headers, written
}

type bodyParser func(json.RawMessage, backend.Scope) (httpaction.Body, error)

// body also returns it as written.
func (r *httpReader) body(n *node, scope []string, parse bodyParser) (httpaction.Body, json.RawMessage) {
	source := bodyTree(n, func(leaf *node) string {
		text, _ := leaf.expanded(true)
		if r.secrets = slices.Concat(r.secrets, variables(leaf)); !leaf.failed {
			if _, err := backend.ParseText(text, scope); err != nil {
				leaf.fail("%v", err)
			}
		}
		return text
	})
	if n.failed {
		return httpaction.Body{}, nil
	}
	body, err := parse(source, scope)
	if err != nil {
		n.fail("%v", err)
	}
	return body, bodyTree(n, func(leaf *node) string { return leaf.written })
}

// bodyTree turns n into JSON, asking text for each string. A value with a variable in it
// is a string, so that the environment cannot change a body's types.
func bodyTree(n *node, text func(*node) string) json.RawMessage {
	read := func(child *node) json.RawMessage { return bodyTree(child, text) }
	switch {
	case n.kind == sequence:
		return encodeEach(n.children, read)
	case n.kind == mapping:
		for _, entry := range n.children {
			if strings.ContainsAny(entry.key, "{}") {
				entry.fail("a key cannot hold a placeholder or a variable; write it out")
			}
		}
		return encodeEntries(n.children, read)
	case n.kind == null && n.written == "":
		n.fail(`there is no value; write null if you mean that, and put a placeholder in quotes, as in "{name}"`)
		return nil
	case n.kind == null:
		return json.RawMessage("null")
	case strings.Contains(n.written, "{"):
		return encode(text(n))
	}
	return n.literal(nil)
}
