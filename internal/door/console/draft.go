package console

import (
	"encoding/base64"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/countersign-dev/countersign/approvals"
)

const (
	draftCookie = "draft"
	draftLife   = 30 * time.Minute
)

// A draft is a reason or a question that has not counted yet. It waits in a cookie while
// its writer signs in: an address would end up in logs, and a visitor whose session is over
// may store nothing here. It only ever fills in a form.
type draft struct {
	Text     string
	Question bool
}

// Some scripts take three bytes a character in UTF-8, which would not fit a cookie.
var wide = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)

// typed returns what the visitor has written about the request in the path: in this form, or else earlier.
func (v *visit) typed() draft {
	if v.r.PostForm.Has("reason") {
		return draft{strings.ReplaceAll(v.field("reason"), "\r\n", "\n"), v.field("choice") == string(approvals.Ask)}
	}
	return v.keptDraft()
}

func (v *visit) keptDraft() draft {
	parts := strings.Split(v.cookie(draftCookie), ".")
	if len(parts) != 4 || parts[0] != v.id() {
		return draft{}
	}
	text, err := base64.RawURLEncoding.DecodeString(parts[3])
	if err == nil && parts[2] == "wide" {
		text, err = wide.NewDecoder().Bytes(text)
	}
	if err != nil {
		return draft{}
	}
	return draft{string(text), parts[1] == "question"}
}

// keepDraft reports whether the form had text, and that is now kept.
func (v *visit) keepDraft() bool {
	if v.id() == "" || !v.r.PostForm.Has("reason") {
		return false
	}
	d, kind, width := v.typed(), "reason", "narrow"
	if d.Question {
		kind = "question"
	}
	text := []byte(d.Text)
	if shorter, err := wide.NewEncoder().Bytes(text); err == nil && len(shorter) < len(text) {
		text, width = shorter, "wide"
	}
	value := strings.Join([]string{v.id(), kind, width, base64.RawURLEncoding.EncodeToString(text)}, ".")
	if strings.TrimSpace(d.Text) == "" || len(value) > maxCookie {
		v.dropDraft()
		return false
	}
	v.setCookie(draftCookie, value, draftLife)
	return true
}

// dropDraft forgets the text that this form has used. A question leaves a reason alone.
func (v *visit) dropDraft() {
	if kept := v.keptDraft(); kept.Text != "" && kept.Question == v.typed().Question {
		v.setCookie(draftCookie, "", -time.Second)
	}
}
