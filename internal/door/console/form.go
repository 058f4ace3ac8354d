package console

import (
	"crypto/subtle"
	"errors"
	"mime"
	"net/http"
	"strings"
)

const (
	// maxForm, in bytes, has room for the largest arguments that a card shows, with every byte escaped.
	maxForm   = 128 << 10
	draftKept = " What you typed is kept, and will be in the form again."
)

// readForm takes both the browser's word that the form is ours and the session's token.
func (v *visit) readForm() error {
	if err := v.parseForm(); err != nil {
		return err
	}
	if subtle.ConstantTimeCompare([]byte(v.field("csrf")), []byte(v.csrf)) == 1 {
		return nil
	}
	p := v.foreignForm() // usually they have signed in again, in another tab
	if v.keepDraft() {
		p.Text += draftKept
	}
	return p
}

func (v *visit) foreignForm() problem {
	return problem{
		Status: http.StatusForbidden, Title: "That form does not belong to this sign-in",
		Text: "Nothing was changed. Open the page again and try once more.", Link: link{"Open the page again", v.page()},
	}
}

// parseForm reads nothing that another site sent.
func (v *visit) parseForm() error {
	origins := http.NewCrossOriginProtection()
	if origins.AddTrustedOrigin(v.URL) != nil || origins.Check(v.r) != nil {
		return v.foreignForm()
	}
	if kind, _, _ := mime.ParseMediaType(v.r.Header.Get("Content-Type")); kind != "application/x-www-form-urlencoded" {
		return problem{Status: http.StatusUnsupportedMediaType, Title: "That is not a form", Text: "The console takes only application/x-www-form-urlencoded."}
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxForm)
	err := v.r.ParseForm()
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return problem{Status: http.StatusRequestEntityTooLarge, Title: "That form is too large", Text: "Nothing was changed. Go back and shorten what you wrote."}
	} else if err != nil {
		return badInput("The form could not be read.")
	}
	for _, values := range v.r.PostForm {
		if len(values) > 1 {
			return badInput("The form gives a field twice.")
		}
	}
	return nil
}

func (v *visit) field(name string) string { return v.r.PostForm.Get(name) }

// page is the address of the page that the visitor is on: for a form, the one that has it.
func (v *visit) page() string {
	section, _, _ := strings.Cut(strings.TrimPrefix(v.r.URL.Path, Root), "/")
	switch {
	case v.r.Method != http.MethodPost, section == "link":
		return safeNext(v.r.URL.RequestURI())
	case section == "requests" && v.id() != "":
		return requestPath(v.id())
	case section == "tokens":
		return Root + "tokens"
	}
	return Root + "account"
}

// sessionOver answers a form whose session has ended.
func (v *visit) sessionOver() problem {
	if v.r.URL.Path == Root+"sign-out" { // the second tap
		p := v.signedOutPage()
		if v.field("everywhere") != "" {
			p.Text = "This browser was signed out already. Unless you have just signed out everywhere, other browsers are still signed in. Sign in, and sign out everywhere again."
		}
		return p
	}
	p := problem{Status: http.StatusUnauthorized, Title: "You are signed out", Text: "Nothing was changed. Sign in and try again.", Link: v.signInLink(v.page())}
	if v.keepDraft() {
		p.Text += draftKept
	}
	return p
}
