package console

import (
	"bytes"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/store"
)

// noticeLife is long enough for the redirect that follows a form.
const noticeLife = 30 * time.Second

// pages holds each page together with the frame and the parts, by name. Most servers have no
// console, and never parse them.
var pages = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("frame.html").Funcs(template.FuncMap{
		"spell": spell.Value,
		"diff":  diffLines,
		"utc":   func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
		"iso":   func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	}).ParseFS(files, "pages/frame.html", "pages/parts.html", "pages/plan.html", "pages/decide.html"))
	names, _ := fs.Glob(files, "pages/*.html") // the pattern is well formed
	all := map[string]*template.Template{}
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	all["shown"] = template.Must(all["shown"].ParseFS(files, "pages/request.html"))
	return all
})

// A frame is what every page has.
type frame struct {
	Title, Tab string
	// Notice says what the last form did, and Error why it did nothing.
	Notice, Error string
	Refusal       approvals.Refusal
	// GroupsOmitted and LapsedRoles explain why the visitor may lack a role.
	GroupsOmitted bool
	LapsedRoles   []string
	// JoiningClosed is set for a visitor who is nobody, and cannot change that by linking.
	JoiningClosed bool
	// SignIn and SwitchAccount both lead back to this page.
	SignIn, SwitchAccount link

	Who, Email, CSRF, Command string
	Known, Auditor, Reports   bool
	now                       time.Time
}

func (v *visit) frame(title, tab string) frame {
	f := frame{Title: title, Tab: tab, Who: v.caller.Person.Name, CSRF: v.csrf, Command: v.Command, Known: v.standing >= known, Auditor: v.standing == auditor, Reports: v.standing >= admin, now: v.cfg.Store.Now()}
	f.GroupsOmitted, f.LapsedRoles, f.SignIn = v.session.GroupsOmitted, v.lapsedRoles, v.signInLink(v.page())
	f.Email, f.SwitchAccount, f.JoiningClosed = v.login.Email, v.switchAccountLink(v.page()), v.standing == signedIn && v.caller.Person.Name == "" && v.joiningClosed()
	if f.Who == "" {
		f.Who = v.login.Email
	}
	if n := v.session.Notice; n.Path == v.r.URL.Path && v.r.URL.Query().Has("done") && f.now.Sub(n.Time) < noticeLife {
		f.Notice = n.Text
	}
	return f
}

// Ago words a time by its distance, which needs no time zone.
func (f frame) Ago(t time.Time) string {
	gap, format := f.now.Sub(t), "%d %s ago"
	if gap < 0 {
		gap, format = -gap, "in %d %s"
	}
	unit, name := time.Minute, "minute"
	switch {
	case gap < time.Minute && t.After(f.now):
		return "in under a minute"
	case gap < time.Minute:
		return "just now"
	case gap >= 48*time.Hour:
		unit, name = 24*time.Hour, "day"
	case gap >= 90*time.Minute:
		unit, name = time.Hour, "hour"
	}
	count := gap.Round(unit) / unit
	if count != 1 {
		name += "s"
	}
	return fmt.Sprintf(format, count, name)
}

// A notice is kept in the session, so that no link can make a page claim a success.
type notice struct {
	Path string    `json:"path"`
	Text string    `json:"text"`
	Time time.Time `json:"time"`
}

// redirectWithNotice leads to a page that says text.
func (v *visit) redirectWithNotice(path, text string) error {
	if err := v.amend(nil, func(tx *store.Tx, s *session) { s.Notice = notice{path, text, tx.Now()} }); err != nil {
		v.cfg.Logger.Warn("cannot leave a notice in a console session", "error", err) // what it tells of has happened
	}
	return v.redirect(path + "?done")
}

// show draws a whole page before it sends any. data embeds a frame.
func show[T any](v *visit, status int, name string, data T) error {
	var page bytes.Buffer
	if err := pages()[name].Execute(&page, data); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = page.WriteTo(v.w) // the browser has gone
	return nil
}

// A problem is a page that says one thing, in place of the one that was asked for.
type problem struct {
	Status      int
	Title, Text string
	Refusal     approvals.Refusal
	HowToLink   bool
	Link        link
	// OtherAccount is set if the cause may be that the visitor used the wrong account.
	OtherAccount bool
}

// A link leads on from a problem.
type link struct{ Label, URL string }

func (p problem) Error() string { return p.Title }

var (
	noSuchPage    = problem{Status: http.StatusNotFound, Title: "No such page", Text: "There is nothing at this address.", Link: link{"Go to your inbox", Root}}
	noSuchRequest = problem{
		Status: http.StatusNotFound, Title: "No such request", Refusal: approvals.NoSuchRequest, Link: noSuchPage.Link, OtherAccount: true,
		Text: "There is no request with that ID among those that you asked for, may decide or may audit.",
	}
)

func badInput(text string) problem {
	return problem{Status: http.StatusBadRequest, Title: "That was not understood", Text: text, Link: noSuchPage.Link}
}

func (v *visit) fail(err error) {
	p, expected := errors.AsType[problem](err)
	if !expected {
		v.cfg.Logger.Error("the console cannot serve a page", "route", v.r.Pattern, "error", err) // a path may hold a ticket
		p = problem{Status: http.StatusServiceUnavailable, Title: "Countersign cannot answer just now", Text: "If you were changing something, check whether it changed before you try again.", Link: noSuchPage.Link}
	}
	f := v.frame(p.Title, "")
	f.Refusal = p.Refusal
	if err := show(v, p.Status, "message", struct {
		frame
		Problem problem
	}{f, p}); err != nil {
		http.Error(v.w, p.Title, p.Status)
	}
}
