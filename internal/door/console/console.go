// Package console serves web pages behind the company's identity provider. There people decide
// requests, search the audit log and manage their own access.
//
// The console decides nothing itself. It takes the account from a verified sign-in, and calls
// the same functions of approvals as a click in Slack does. Pages have no script. A visitor who
// has not signed in can cause only a few audit records an hour, which hold none of their text.
package console

import (
	"context"
	"embed"
	"log/slog"
	"net/http"

	"golang.org/x/time/rate"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

// Root is the path that every page is under.
const Root = "/console/"

// route names this door in the audit log.
const route = "console"

//go:embed pages static
var files embed.FS

// Settings are one snapshot of the configuration.
type Settings struct {
	config.Console
	Directory *identity.Directory
	People    []config.Person
	Admins    []string
	Auditors  []string
	// Command is the name of the slash command.
	Command string
	// API is set while there is one for a personal token to call.
	API bool
}

// Config wires a console. Every field is required.
type Config struct {
	Store     *store.Store
	Approvals *approvals.Service
	// Settings is called once per request.
	Settings func(context.Context) Settings
	// Vet refreshes what the chat system says of an account's person.
	Vet func(ctx context.Context, account identity.Account, deciding bool) error
	// Confirm takes the place of Vet for a decision.
	Confirm approvals.Confirm
	Logger  *slog.Logger
}

// A server answers only while the settings have a URL.
type server struct {
	cfg       Config
	providers providers
	exchanges *rate.Limiter
	refusals  refusalQuota
	reports   *reportCounter
	mux       *http.ServeMux
}

// New returns the handler of the paths under [Root] and of /, and registers its jobs with the store.
func New(cfg Config) http.Handler {
	c := &server{cfg: cfg, exchanges: rate.NewLimiter(signInsPerMinute/60, signInsPerMinute), reports: newReportCounter(), mux: http.NewServeMux()}
	sessionEnds.Handle(cfg.Store, 1, c.dropSession)
	for _, r := range []struct {
		method, path string
		needs        standing
		serve        func(*visit) error
	}{
		{"GET", "static/{file}", anyone, serveStatic},
		{"GET", "sign-in", anyone, (*visit).signIn},
		{"GET", "callback", anyone, (*visit).callback},
		{"GET", "signed-out", anyone, (*visit).signedOut},
		{"POST", "sign-out", signedIn, (*visit).signOut},
		{"GET", "account", signedIn, (*visit).account},
		{"GET", "link/{ticket}", signedIn, (*visit).offerLink},
		{"POST", "link/{ticket}", signedIn, (*visit).claimLink},
		{"POST", "unlink", signedIn, (*visit).unlink},
		{"POST", "requests/{id}/decide", signedIn, (*visit).decide}, // Decide refuses the rest, and audits that
		{"GET", "{$}", known, (*visit).inbox},
		{"GET", "history", known, (*visit).history},
		{"GET", "grants", known, (*visit).grants},
		{"GET", "requests/{id}", known, (*visit).request},
		{"POST", "requests/{id}/step-up", known, (*visit).stepUp},
		{"GET", "tokens", known, (*visit).tokens},
		{"POST", "tokens", known, (*visit).createToken},
		{"POST", "tokens/{id}/revoke", known, (*visit).revokeToken},
		{"GET", "report", admin, (*visit).report},
		{"GET", "requests/{id}/shown", auditor, (*visit).shown},
		{"GET", "audit", auditor, (*visit).audit},
		{"GET", "audit/export", auditor, (*visit).exportAudit},
	} {
		c.mux.Handle(r.method+" "+Root+r.path, c.handler(r.needs, r.serve))
	}
	c.mux.Handle("GET /{$}", c.handler(anyone, func(v *visit) error { return v.redirect(Root) }))
	c.mux.Handle(Root, c.handler(anyone, (*visit).unknownRoute))
	return c
}

func (c *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	h.Set("X-Frame-Options", "DENY")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin") // with none at all, a form's Origin would be null
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	c.mux.ServeHTTP(w, r)
}

func serveStatic(v *visit) error {
	name := "static/" + v.r.PathValue("file")
	if _, err := files.ReadFile(name); err != nil {
		return noSuchPage
	}
	v.w.Header().Set("Cache-Control", "max-age=300")
	http.ServeFileFS(v.w, v.r, files, name)
	return nil
}

// unknownRoute tells a wrong method from a wrong path.
func (v *visit) unknownRoute() error {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		other := *v.r
		other.Method = method
		if _, pattern := v.mux.Handler(&other); pattern != Root {
			v.w.Header().Add("Allow", method)
		}
	}
	if v.w.Header().Get("Allow") != "" {
		return problem{Status: http.StatusMethodNotAllowed, Title: "Method not allowed", Text: "This address does not take that kind of request."}
	}
	return noSuchPage
}
