package console

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	flowLife = 10 * time.Minute // how long someone has to finish signing in
	maxNext  = 500              // bytes
	// signInsPerMinute bounds the calls that anyone at all can have us make to the provider.
	signInsPerMinute = 300
)

// A flow is a sign-in under way. It lives in a cookie, so that starting one stores
// nothing. Whoever edits that cookie gains nothing: a step-up is also on record in its
// session, and next is checked again.
type flow struct {
	secret string
	next   string
	stepUp bool
}

func newFlow(next string) flow { return flow{secret: rand.Text() + rand.Text(), next: safeNext(next)} }

func (f flow) state() string    { return derive(f.secret, "state") }
func (f flow) nonce() string    { return derive(f.secret, "nonce") }
func (f flow) verifier() string { return derive(f.secret, "verifier") }

// Sign-ins in several tabs get a cookie each, from few enough names that they cannot pile up.
func flowCookie(state string) string { return "flow-" + derive(state, "slot")[:1] }

// safeNext returns next if it is one of our pages, and else the first.
func safeNext(next string) string {
	u, err := url.Parse(next)
	if err != nil || len(next) > maxNext || !strings.HasPrefix(next, Root) || path.Clean(u.Path) != u.Path || strings.Contains(u.Path, `\`) {
		return Root
	}
	return u.RequestURI()
}

func (v *visit) signInLink(next string) link {
	// By the whole address, or the cookie might be left on a host that the provider does not return to.
	return link{"Sign in", v.URL + Root + "sign-in?" + url.Values{"next": {safeNext(next)}}.Encode()}
}

// switchAccountLink has the provider ask who is there. A plain sign-in would pass on the same account again.
func (v *visit) switchAccountLink(next string) link {
	return link{"Use another account", v.signInLink(next).URL + "&account=other"}
}

// beginFlow leaves f with the browser, and returns the provider's page for it.
func (v *visit) beginFlow(f flow, options ...oauth2.AuthCodeOption) (string, error) {
	p, err := v.providers.get(v.ctx, v.OIDC.Issuer)
	if err != nil {
		return "", v.providerDown(err)
	}
	v.setCookie(flowCookie(f.state()), url.Values{"secret": {f.secret}, "next": {f.next}, "step_up": {strconv.FormatBool(f.stepUp)}}.Encode(), flowLife)
	return p.client(v.Console).AuthCodeURL(f.state(), append(options, oidc.Nonce(f.nonce()), oauth2.S256ChallengeOption(f.verifier()))...), nil
}

func (v *visit) signIn() error {
	var options []oauth2.AuthCodeOption
	if v.r.URL.Query().Get("account") == "other" {
		prompt := "login"
		if v.OIDC.Google { // which knows no such prompt
			prompt = "select_account"
		}
		options = append(options, oauth2.SetAuthURLParam("prompt", prompt))
	}
	address, err := v.beginFlow(newFlow(v.r.URL.Query().Get("next")), options...)
	if err == nil {
		http.Redirect(v.w, v.r, address, http.StatusSeeOther)
	}
	return err
}

// endFlow takes back the flow that the provider is answering.
func (v *visit) endFlow() (f flow, ok bool) {
	state := v.r.URL.Query().Get("state")
	kept, _ := url.ParseQuery(v.cookie(flowCookie(state))) // what is missing fails below
	f = flow{kept.Get("secret"), safeNext(kept.Get("next")), kept.Get("step_up") == "true"}
	if f.secret == "" || subtle.ConstantTimeCompare([]byte(state), []byte(f.state())) != 1 {
		return f, false
	}
	v.setCookie(flowCookie(state), "", -time.Second)
	return f, true
}

func (v *visit) callback() error {
	f, ok := v.endFlow()
	if !ok {
		return problem{Status: http.StatusBadRequest, Title: "That sign-in did not start here", Text: "It was begun in another browser, took over ten minutes, or is finished already.", Link: v.signInLink(Root)}
	}
	if code := v.r.URL.Query().Get("error"); code != "" {
		v.auditRefusal("", "", providerRefused)
		return v.refusedAccount(f, fmt.Sprintf("The identity provider did not sign you in. It answered %.60q.", code))
	}
	if err := v.identify(); err != nil {
		return err
	}
	// Someone whom the directory knows is exempt, so that a flood holds up no step-up.
	if v.standing < known && !v.exchanges.AllowN(v.cfg.Store.Now(), 1) {
		v.w.Header().Set("Retry-After", "60")
		return problem{Status: http.StatusTooManyRequests, Title: "Too many sign-ins", Text: "Try again in a minute.", Link: v.signInLink(f.next)}
	}
	p, err := v.verify(f)
	switch {
	case err != nil:
		return err
	case f.stepUp:
		return v.finishStepUp(f, p)
	}

	var cookie string
	var refusal identity.Refusal
	err = v.update([]store.Lock{identity.Lock, session{Account: p.account()}.Lock(), v.session.Lock()}, func(tx *store.Tx) {
		if refusal = v.Directory.SignIn(tx, p.Claims); refusal != "" {
			return
		}
		if v.standing != anyone {
			sessions.Delete(tx, v.session)
		}
		cookie = v.openSession(tx, p)
	})
	if err != nil {
		return err
	} else if refusal != "" {
		return v.refusedAccount(f, string(refusal))
	}
	v.setCookie(sessionCookie, cookie, v.Session)
	return v.redirect(f.next)
}
