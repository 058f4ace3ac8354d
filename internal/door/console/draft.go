package console

import (
	"encoding/base64"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/countersign-dev/countersign/approvals"
)

const (
	draftCookie = "draft"
	draftLife   = 30 * time.Minute // how long a typed reason is kept while its author signs in
)

// A draftKind names one of the forms of a request's page.
type draftKind string

const (
	reasonDraft     draftKind = "reason"
	questionDraft   draftKind = "question"
	suggestionDraft draftKind = "suggestion"
)

// A draft is what was put into a form that has not counted yet. It waits in a cookie while
// its writer signs in: an address would end up in logs, and a visitor whose session is over
// may store nothing here. It only ever fills in a form.
type draft struct {
	Kind draftKind
	Text string
	// Fields are the ticks of items, or the values of a suggestion.
	Fields url.Values
}

// TextOf returns the text if it was typed into this form.
func (d draft) TextOf(kind draftKind) string {
	if d.Kind != kind {
		return ""
	}
	return d.Text
}

// Some scripts take three bytes a character in UTF-8, which would not fit a cookie.
var wide = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)

// typed returns what the visitor has written about the request in the path: in this form, or else earlier.
func (v *visit) typed() draft {
	if !v.r.PostForm.Has("reason") && v.field("choice") != string(approvals.Suggest) { // whose values are never a cookie's
		return v.keptDraft()
	}
	d := draft{reasonDraft, strings.ReplaceAll(v.field("reason"), "\r\n", "\n"), url.Values{}}
	switch approvals.Choice(v.field("choice")) {
	case approvals.Ask:
		d.Kind = questionDraft
	case approvals.Suggest:
		d.Kind = suggestionDraft
	}
	for name, values := range v.r.PostForm {
		if strings.HasPrefix(name, tickPrefix) || strings.HasPrefix(name, valuePrefix) {
			d.Fields[name] = values
		}
	}
	return d
}

func (v *visit) keptDraft() draft {
	parts := strings.SplitN(v.cookie(draftCookie), ".", 5)
	if len(parts) < 4 || parts[0] != v.id() {
		return draft{}
	}
	text, err := base64.RawURLEncoding.DecodeString(parts[3])
	if err == nil && parts[2] == "wide" {
		text, err = wide.NewDecoder().Bytes(text)
	}
	d := draft{Kind: draftKind(parts[1]), Text: string(text)}
	if err == nil && len(parts) == 5 {
		d.Fields, err = url.ParseQuery(parts[4])
	}
	if err != nil {
		return draft{}
	}
	return d
}

// keepDraft reports whether anything was put into the form, and all of that is now kept.
// A browser holds one draft. One over about 2 KB does not fit the cookie, and is lost at a sign-in.
func (v *visit) keepDraft() bool {
	if v.id() == "" || !v.r.PostForm.Has("reason") {
		return false
	}
	d, width := v.typed(), "narrow"
	text := []byte(d.Text)
	if shorter, err := wide.NewEncoder().Bytes(text); err == nil && len(shorter) < len(text) {
		text, width = shorter, "wide"
	}
	value := strings.Join([]string{v.id(), string(d.Kind), width, base64.RawURLEncoding.EncodeToString(text)}, ".")
	if len(d.Fields) > 0 {
		value += "." + d.Fields.Encode()
	}
	if strings.TrimSpace(d.Text) == "" && len(d.Fields) == 0 || len(value) > maxCookie {
		v.dropDraft()
		return false
	}
	v.setCookie(draftCookie, value, draftLife)
	return true
}

// dropDraft forgets what this form has used. A question leaves a reason alone.
func (v *visit) dropDraft() {
	if kept := v.keptDraft(); kept.Kind != "" && kept.Kind == v.typed().Kind {
		v.setCookie(draftCookie, "", -time.Second)
	}
}
