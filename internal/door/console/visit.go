package console

import (
	"context"
	"crypto/subtle"
	"errors"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	maxForm = 32 << 10 // bytes
	// slackTimeout is how long a page waits for Slack before it goes by what is on record.
	slackTimeout = time.Second
)

// A standing is what a page asks of its visitor. Each includes those before it.
type standing int

const (
	anyone standing = iota
	signedIn
	known
	auditor
)

// A visit is one request from a browser.
type visit struct {
	*server
	Settings
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context

	standing standing
	session  session
	csrf     string
	login    identity.Login
	caller   identity.Caller
	// lapsedRoles are those that a new sign-in may bring back.
	lapsedRoles []string
}

func (c *server) handler(needs standing, serve func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{server: c, Settings: c.cfg.Settings(r.Context()), w: w, r: r, ctx: r.Context()}
		if v.URL == "" {
			http.NotFound(w, r)
			return
		}
		if v.secure() {
			w.Header().Set("Strict-Transport-Security", "max-age=31536000")
		}
		err := v.checkAccess(needs)
		if err == nil {
			err = serve(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

func (v *visit) secure() bool { return strings.HasPrefix(v.URL, "https:") }

func (v *visit) view(read func(*store.Tx)) error {
	return v.cfg.Store.View(v.ctx, func(tx *store.Tx) error { read(tx); return nil })
}

func (v *visit) update(locks []store.Lock, change func(*store.Tx)) error {
	return v.cfg.Store.Update(v.ctx, locks, func(tx *store.Tx) error { change(tx); return nil })
}

func (v *visit) checkAccess(needs standing) error {
	if needs == anyone {
		return nil
	}
	if err := v.identify(); err != nil {
		return err
	}
	posting := v.r.Method == http.MethodPost
	switch {
	case v.standing == anyone && posting:
		return v.sessionOver()
	case v.standing == anyone:
		return problem{Status: http.StatusUnauthorized, Title: "Sign in", Text: "Use your company account to see and decide requests.", Link: v.signInLink(v.r.URL.RequestURI())}
	case v.standing < needs:
		return v.lacking()
	case posting:
		return v.readForm()
	}
	return nil
}

// identify finds the visitor's session, and who that is now.
func (v *visit) identify() error {
	if err := v.view(v.loadSession); err != nil || v.standing == anyone {
		return err
	}
	brief, cancel := context.WithTimeout(v.ctx, slackTimeout)
	defer cancel()
	_ = v.cfg.Vet(brief, v.session.Account, false) // a decision asks again, and minds the answer
	return v.view(func(tx *store.Tx) {
		v.caller = v.Directory.Identify(tx, v.session.Account)
		v.lapsedRoles = v.Directory.LapsedRoles(tx, v.caller)
		if v.Directory.Holds(tx, v.caller, v.Auditors) {
			v.standing = auditor
		} else if v.caller.Known() {
			v.standing = known
		}
	})
}

func (v *visit) sessionOver() problem {
	return problem{Status: http.StatusUnauthorized, Title: "You are signed out", Text: "Nothing was changed. Sign in and try again.", Link: v.signInLink(Root)}
}

func (v *visit) lacking() problem {
	p := problem{Status: http.StatusForbidden}
	switch {
	case v.caller.Deactivated:
		p.Title, p.Text = "Your account is deactivated", "Your Slack account is deactivated, or is no longer a full member's, so you can neither see nor decide requests."
	case v.standing < known:
		p.Title, p.Text, p.HowToLink = "Countersign does not know you yet", "You are signed in as "+v.login.Email+", which is not in Countersign's directory.", true
	default:
		p.Title, p.Text = "Only for auditors", "Searching the audit log takes one of the roles that the configuration lists under auditors."
	}
	return p
}

// readForm takes both the browser's word that the form is ours and the session's token.
func (v *visit) readForm() error {
	forged := problem{Status: http.StatusForbidden, Title: "That form is not this session's", Text: "Nothing was changed. Go back, reload the page and try again."}
	origins := http.NewCrossOriginProtection()
	if origins.AddTrustedOrigin(v.URL) != nil || origins.Check(v.r) != nil {
		return forged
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
	if subtle.ConstantTimeCompare([]byte(v.field("csrf")), []byte(v.csrf)) != 1 {
		return forged
	}
	return nil
}

func (v *visit) field(name string) string { return v.r.PostForm.Get(name) }

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, v.URL+path, http.StatusSeeOther)
	return nil
}
