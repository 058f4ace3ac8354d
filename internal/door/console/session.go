package console

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

const (
	sessionCookie = "session"
	maxSessions   = 20   // of one login; the oldest make way
	maxCookie     = 3000 // bytes; enough for a draft
)

var (
	sessions    = store.Table[session]("console.sessions")
	sessionEnds = store.Queue[session]("console.session_end")
)

// A session is one browser's sign-in. Its secret is only in the cookie.
type session struct {
	Account identity.Account `json:"account"`
	Digest  string           `json:"digest"`
	Created time.Time        `json:"created"`
	Expires time.Time        `json:"expires"`

	StepUp stepUp `json:"step_up,omitzero"`
	// Proved is the time of the last sign-in that a step-up accepted.
	Proved time.Time `json:"proved,omitzero"`
	Notice notice    `json:"notice,omitzero"`
	// Submissions are its latest forms that had an effect, newest first.
	Submissions []submission `json:"submissions,omitempty"`
	// GroupsOmitted is set if the provider did not list the person's groups at this sign-in.
	GroupsOmitted bool `json:"groups_omitted,omitzero"`
}

func (s session) Key() string      { return string(s.Account) + "/" + s.Digest }
func (s session) Lock() store.Lock { return store.Lock("console/" + s.Account) }

// derive makes values of a secret that give away neither it nor one another.
func derive(secret, purpose string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(purpose))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// The prefix keeps other hosts of the same domain from planting a cookie.
func (v *visit) cookieName(name string) string {
	if v.secure() {
		return "__Host-countersign-" + name
	}
	return "countersign-" + name
}

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(v.cookieName(name))
	if err != nil || len(cookie.Value) > maxCookie {
		return ""
	}
	return cookie.Value
}

// setCookie removes the cookie if life is negative. It is Lax because people arrive by
// a link, from Slack or from the provider.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{ //nolint:gosec // Secure except on loopback, the only place where config allows http
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(life / time.Second),
		HttpOnly: true, Secure: v.secure(), SameSite: http.SameSiteLaxMode,
	})
}

// loadSession finds the session that the cookie names, if it still counts.
func (v *visit) loadSession(tx *store.Tx) {
	account, secret, _ := strings.Cut(v.cookie(sessionCookie), ".")
	if secret == "" {
		return
	}
	s, found := sessions.Get(tx, session{Account: identity.Account(account), Digest: derive(secret, "session")}.Key())
	if !found || !tx.Now().Before(s.Expires) || tx.Now().Sub(s.Created) >= v.Session || !s.Created.After(store.Restored(tx)) {
		return
	}
	if login, ok := v.Directory.Login(tx, account); ok && !s.Created.Before(login.Since) {
		v.standing, v.session, v.login, v.secret, v.csrf = signedIn, s, login, secret, derive(secret, "csrf")
	}
}

// openSession stores a new session, and returns its cookie's value.
func (v *visit) openSession(tx *store.Tx, signIn verifiedSignIn) string {
	account := signIn.account()
	earlier := sessions.Scan(tx, store.Range{Prefix: string(account) + "/"})
	slices.SortFunc(earlier, func(a, b session) int { return b.Created.Compare(a.Created) })
	for _, s := range earlier[min(len(earlier), maxSessions-1):] {
		sessions.Delete(tx, s)
	}
	secret := rand.Text() + rand.Text()
	s := session{Account: account, Digest: derive(secret, "session"), Created: tx.Now(), Expires: tx.Now().Add(v.Session), GroupsOmitted: signIn.GroupsOmitted}
	sessions.Put(tx, s)
	sessionEnds.At(tx, s.Expires, s)
	return string(account) + "." + secret
}

func (c *server) dropSession(ctx context.Context, job *store.Job, s session) error {
	return c.cfg.Store.Update(ctx, []store.Lock{s.Lock()}, func(tx *store.Tx) error {
		sessions.Delete(tx, s)
		job.Finish(tx)
		return nil
	})
}

// amend runs change on the session as it is under its lock, unless it has just ended.
func (v *visit) amend(locks []store.Lock, change func(*store.Tx, *session)) error {
	var s session
	var found bool
	err := v.update(append(locks, v.session.Lock()), func(tx *store.Tx) {
		if s, found = sessions.Get(tx, v.session.Key()); found {
			change(tx, &s)
			sessions.Put(tx, s)
		}
	})
	if err != nil {
		return err
	} else if !found {
		return v.sessionOver()
	}
	v.session = s
	return nil
}

func (v *visit) signOut() error {
	err := v.update([]store.Lock{v.session.Lock()}, func(tx *store.Tx) {
		if _, live := sessions.Get(tx, v.session.Key()); !live && v.field("everywhere") == "" {
			return // the first tap did it
		}
		ending, what := []session{v.session}, event.SignedOut
		if v.field("everywhere") != "" {
			ending, what = sessions.Scan(tx, store.Range{Prefix: string(v.session.Account) + "/"}), event.SignedOutEverywhere
		}
		for _, s := range ending {
			sessions.Delete(tx, s)
		}
		v.writeAudit(tx, auditEntry{Event: what})
	})
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, "", -time.Second)
	v.setCookie(draftCookie, "", -time.Second)
	return v.redirect(Root + "signed-out")
}

func (v *visit) signedOut() error {
	if err := v.view(v.loadSession); err != nil {
		return err
	} else if v.standing != anyone {
		return v.redirect(Root)
	}
	return v.signedOutPage()
}

func (v *visit) signedOutPage() problem {
	return problem{Status: http.StatusOK, Title: "You are signed out", Text: "You may still be signed in at your identity provider.", Link: v.signInLink(Root)}
}
