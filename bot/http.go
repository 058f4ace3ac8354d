package bot

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"

	"github.com/slack-go/slack"
)

// ServeHTTP takes events and interactions that Slack has signed.
func (in *Inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := in.serve(w, r)
	if refused, ok := errors.AsType[rejection](err); ok {
		http.Error(w, refused.reason, refused.status)
		return
	}
	if reply != "" {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		// Slack asks again if this is lost.
		_, _ = io.WriteString(w, reply) //nolint:gosec // signed by Slack, and sent as plain text
	}
}

// serve returns the body of the acknowledgement, or a rejection.
func (in *Inbox) serve(w http.ResponseWriter, r *http.Request) (string, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxDelivery))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "", rejection{http.StatusRequestEntityTooLarge, "the body is over 1 MiB"}
	} else if err != nil {
		return "", errMalformed
	}
	if !in.w.signed(r.Header, body) {
		return "", rejection{http.StatusUnauthorized, "the signature is missing, wrong or more than five minutes old"}
	}
	d := delivery{Payload: body, Retry: r.Header.Get("X-Slack-Retry-Num") != ""}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/x-www-form-urlencoded" {
		form, err := url.ParseQuery(string(body))
		if err == nil && (form.Has("ssl_check") || form.Has("command")) {
			return "", nil // the app has no slash command
		}
		d = delivery{Interaction: true, Payload: []byte(form.Get("payload"))}
	} else if check := loosely[urlVerification](body); check.Type == "url_verification" {
		return check.Challenge, nil
	}
	// Slack hanging up is no reason to drop what it sent.
	return "", in.accept(context.WithoutCancel(r.Context()), d)
}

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
