package httpaction

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/memory"
)

// An answer is a response.
type answer struct {
	host    string
	status  int
	url     *url.URL // which may hold a secret
	header  http.Header
	body    json.RawMessage // with the secrets struck out
	unread  error           // why there is no body
	secrets backend.Secrets
}

func (a *answer) succeeded() bool { return a.status/100 == 2 }

// refused reports whether the status says that the request was turned down. A 408 can come
// from a proxy that has passed it on, a 424 from halfway through, and a code that is in
// no standard, such as nginx's 499, says nothing that we can rely on.
func (a *answer) refused() bool {
	return a.status/100 == 4 && http.StatusText(a.status) != "" &&
		a.status != http.StatusRequestTimeout && a.status != http.StatusFailedDependency
}

func (a *answer) isText() bool { return strings.HasPrefix(a.header.Get("Content-Type"), "text/plain") }

func (a *answer) value() (json.RawMessage, error) { return a.body, a.unread }

// clean returns a body as JSON. No body is an empty object, since null means that there
// is no such thing. Plain text that is not JSON is a string.
func (a *answer) clean(body []byte) (json.RawMessage, error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return json.RawMessage("{}"), nil
	}
	defer memory.Take(a.host, backend.RedactionCost*len(body))()
	value, err := a.secrets.RedactJSON(body)
	switch {
	case err == nil:
		return value, nil
	case a.isText():
		if value, err = json.Marshal(a.secrets.Redact(string(body))); len(value) > 2*maxAnswer {
			return nil, failure("the answer of %s is over %d MiB once it is written as JSON", a.host, 2*maxAnswer>>20)
		}
		return value, err
	}
	return nil, failure("the answer of %s is not JSON", a.host)
}

// String is for people, the agent and the audit log. No select trims it, so it takes only
// the message from the body, and it quotes that as the target's words.
func (a *answer) String() string {
	text := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", a.host, a.status, http.StatusText(a.status)))
	if a.status/100 == 3 {
		return text + ", and redirects are not followed"
	}
	var said string
	_ = memory.Decode(a.host, a.body, func() error { // without a body that can be read there is no message
		said = fmt.Sprintf("%.4000s", strings.TrimSpace(message(a.body)))
		return nil
	})
	if said = strings.Join(strings.Fields(said), " "); said != "" {
		text += fmt.Sprintf(", saying %.200q", said)
	}
	return text
}

// message looks where APIs commonly put the text of an error.
func message(value json.RawMessage) (text string) {
	var (
		list   []json.RawMessage
		fields map[string]json.RawMessage
	)
	for depth := 0; depth < 4 && json.Unmarshal(value, &text) != nil; depth++ {
		if json.Unmarshal(value, &list) == nil && len(list) > 0 {
			value = list[0]
			continue
		}
		clear(fields)
		_ = json.Unmarshal(value, &fields) // anything else has no fields
		value = nil
		for _, name := range []string{"message", "detail", "error_description", "error", "errors", "title"} {
			if value == nil {
				value = fields[name]
			}
		}
	}
	return text
}
