package bot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"net/url"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/internal/memory"
)

func (tr *transport) serveHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := tr.serve(w, r)
	if refused, ok := errors.AsType[rejection](err); ok {
		http.Error(w, refused.reason, refused.status)
		return
	}
	if len(reply.body) > 0 {
		w.Header().Set("Content-Type", reply.contentType)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		// If this is lost, Slack asks again or shows the person an error.
		_, _ = w.Write(reply.body)
	}
}

type acknowledgement struct {
	contentType string
	body        json.RawMessage
}

// serve returns the acknowledgement, or a rejection.
func (tr *transport) serve(w http.ResponseWriter, r *http.Request) (acknowledgement, error) {
	ack := acknowledgement{contentType: "application/json"}
	// Anyone can send a body, so a large one does not wait for room: that too would take memory.
	noWait, cancel := context.WithCancel(r.Context())
	cancel()
	noWait, hold := memory.ForAnswer(noWait)
	defer hold.Release()
	body, err := readBody(memory.Reader(noWait, "deliveries", http.MaxBytesReader(w, r.Body, maxDelivery)), r.ContentLength)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return ack, rejection{http.StatusRequestEntityTooLarge, "the body is over 1 MiB"}
	} else if errors.Is(err, memory.ErrNoRoom) {
		return ack, rejection{http.StatusServiceUnavailable, "too many large bodies are arriving; try again"}
	} else if err != nil {
		return ack, errMalformed
	}
	if !tr.w.signed(r.Header, body) {
		return ack, rejection{http.StatusUnauthorized, "the signature is missing, wrong or more than five minutes old"}
	}
	d := delivery{Payload: body, Retry: r.Header.Get("X-Slack-Retry-Num") != ""}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/x-www-form-urlencoded" {
		switch form, err := url.ParseQuery(string(body)); {
		case err != nil:
			return ack, errMalformed
		case form.Has("ssl_check"):
			return ack, nil
		case form.Has("command"):
			d = delivery{Command: true, Payload: formAsJSON(form), inline: &ack.body}
		default:
			d = delivery{Interaction: true, Payload: []byte(form.Get("payload")), inline: &ack.body}
		}
	} else if bytes.Contains(body, []byte(verification)) { // which spares every event a parse
		if check := decodeLenient[urlVerification](body); check.Type == verification {
			return acknowledgement{"text/plain; charset=utf-8", []byte(check.Challenge)}, nil
		}
	}
	// Slack hanging up is no reason to drop what it sent.
	err = tr.accept(context.WithoutCancel(r.Context()), d)
	return ack, err
}

const verification = "url_verification"

type urlVerification struct {
	Type      string `json:"type"`
	Challenge string `json:"challenge"`
}

func (w *Workspace) signed(header http.Header, body []byte) bool {
	if w.credentials.SigningSecret == "" {
		return false // anyone can sign with an empty key
	}
	verifier, err := slack.NewSecretsVerifier(header, w.credentials.SigningSecret)
	if err != nil {
		return false
	}
	_, err = verifier.Write(body)
	return err == nil && verifier.Ensure() == nil
}

func formAsJSON(form url.Values) []byte {
	fields := map[string]string{}
	for name := range form {
		fields[name] = form.Get(name)
	}
	data, _ := json.Marshal(fields) // strings cannot fail
	return data
}
