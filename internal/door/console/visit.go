package console

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

// slackTimeout is how long a page waits for Slack before it goes by what is on record.
const slackTimeout = time.Second

// A standing is what a page asks of its visitor. Each includes those before it.
type standing int

const (
	anyone standing = iota
	signedIn
	known
	admin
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
	secret   string // the session's, from its cookie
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
		if v.parseForm() != nil {
			v.r.PostForm = nil // nothing of it is kept
		}
		return v.sessionOver()
	case v.standing == anyone:
		return problem{Status: http.StatusUnauthorized, Title: "Sign in", Text: "Use your company account to see and decide requests.", Link: v.signInLink(v.r.URL.RequestURI())}
	case v.standing < needs:
		return v.lacking(needs)
	case posting:
		return v.readForm()
	}
	return nil
}

// identify finds the visitor's session, and who that is now. A role from a Slack group that
// cannot be read is missing, and the account and audit pages do not say why.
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
		} else if v.Directory.Holds(tx, v.caller, v.Admins) {
			v.standing = admin
		} else if v.caller.Known() {
			v.standing = known
		}
	})
}

func (v *visit) lacking(needs standing) problem {
	p := problem{Status: http.StatusForbidden, OtherAccount: true}
	switch {
	case v.caller.Deactivated:
		p.Title, p.Text = "Your account is deactivated", "Your Slack account is deactivated, or is no longer a full member of the workspace, so you can neither see nor decide requests."
	case v.standing < known && v.joiningClosed():
		p.Title, p.Text, p.HowToLink = "Countersign cannot tell who you are", "The address "+v.login.Email+" is not in Countersign's directory.", true
	case v.standing < known:
		p.Title, p.Text, p.HowToLink = "Countersign does not know you yet", "The address "+v.login.Email+" is not in Countersign's directory.", true
	case needs == admin:
		p.Title, p.Text = "Only for admins and auditors", "To see the report, you need one of the roles that the configuration lists under admins or auditors."
	default:
		p.Title, p.Text = "Only for auditors", "To search the audit log, you need one of the roles that the configuration lists under auditors."
	}
	return p
}

// joiningClosed reports whether someone is listed without an address. No unlisted sign-in is then a person.
func (v *visit) joiningClosed() bool {
	return slices.ContainsFunc(v.People, func(p config.Person) bool { return p.Email == "" && !p.Service })
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, v.URL+path, http.StatusSeeOther)
	return nil
}
