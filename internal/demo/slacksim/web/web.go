// Package web is the demo's browser page: a small chat client for a
// [slacksim.Sim], in which the visitor acts as any of the sample people.
//
// There is no sign-in, so whoever reaches the page can approve as anyone. It
// therefore answers only under a loopback host name, which defeats DNS
// rebinding, and refuses cross-origin writes. What the bot posts is untrusted:
// the page builds it from text nodes, under a policy that forbids inline script.
package web

import (
	"context"
	"embed"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

//go:embed static
var static embed.FS

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'"

// Options says what the page offers besides the workspace itself.
type Options struct {
	// People are those whom the visitor can act as, starting with the first.
	People []Person

	Suggestions []Suggestion

	// FirstApproval is where the first screen's button leads. It needs Tables. If it is
	// nil, the page has no such button.
	FirstApproval *FirstApproval

	// NoModel makes the first screen say that the agent only stands in for a model.
	NoModel bool

	// Restart stops the bot and starts it again. Calls never overlap. If it is
	// nil, the page has no such button.
	Restart func(context.Context) error

	// Advance moves the clock of the Sim and the bot. It may be nil.
	Advance func(time.Duration)

	// Tables reads the sample database. It may be nil.
	Tables func(context.Context) ([]Table, error)
}

// Person is a sample person.
type Person struct {
	Account string   `json:"account"` // their user ID in the Sim, or the ID of one of its Bots
	Name    string   `json:"name"`
	Roles   []string `json:"roles,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// Suggestion is something to try. Choosing it switches person and fills in the
// message box; the visitor still presses Send.
type Suggestion struct {
	Chapter     string `json:"chapter,omitempty"` // a heading that starts here
	Title       string `json:"title"`
	Explanation string `json:"explanation"`
	As          string `json:"as"`       // an account; empty keeps the current one
	Channel     string `json:"channel"`  // empty keeps the current one
	Home        bool   `json:"home"`     // show the Home tab instead
	Text        string `json:"text"`     // as typed, with @names; may be empty
	InThread    bool   `json:"inThread"` // Text is a reply in the open or latest thread
	Row         *Row   `json:"row"`      // kept in view during the step; may be nil
}

// FirstApproval is a request that the page makes itself, for the visitor to approve.
type FirstApproval struct {
	Asker    string `json:"asker"` // an account, as is Approver
	Approver string `json:"approver"`
	Channel  string `json:"channel"`
	Row      Row    `json:"row"` // the one that the request changes
	// The message is Text and then the first of Values that Row does not hold, so that it
	// can be sent again.
	Text   string   `json:"text"`
	Values []string `json:"values"`
}

// Row names a row of the sample database.
type Row struct {
	Table string `json:"table"`
	Key   string `json:"key"`
}

// Table is one table of the sample database. Its first column identifies a row.
type Table struct {
	Name    string     `json:"name"`
	Columns []string   `json:"columns"`
	Rows    [][]string `json:"rows"`
}

type page struct {
	sim        *slacksim.Sim
	opts       Options
	handles    []handle
	restarting sync.Mutex
}

// New returns the page. It serves /, /static/ and /ui/, which leaves /api/ free
// for the Sim on the same server. Close the Sim before shutting that server
// down: doing so ends the page's long polls.
func New(sim *slacksim.Sim, opts Options) http.Handler {
	p := &page{sim: sim, opts: opts, handles: handlesFor(sim.Config(), opts.People)}
	for _, person := range opts.People {
		if _, is := p.service(person.Account); !is {
			sim.DM(person.Account)
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, static, "static/index.html")
	})
	mux.Handle("GET /static/{file}", http.FileServerFS(static))
	mux.HandleFunc("GET /ui/setup", p.serveSetup)
	mux.HandleFunc("GET /ui/state", p.serveState)
	mux.HandleFunc("GET /ui/tables", p.serveTables)
	mux.HandleFunc("POST /ui/say", p.acting(p.say))
	mux.HandleFunc("POST /ui/click", p.acting(p.byHand(p.click)))
	mux.HandleFunc("POST /ui/home/open", p.acting(p.byHand(p.openHome)))
	mux.HandleFunc("POST /ui/home/click", p.acting(p.byHand(p.clickHome)))
	mux.HandleFunc("POST /ui/advance", p.acting(p.advance))
	mux.HandleFunc("POST /ui/modal/click", p.acting(p.byHand(p.clickModal)))
	mux.HandleFunc("POST /ui/submit", p.acting(p.submit))
	mux.HandleFunc("POST /ui/dismiss", p.acting(p.dismiss))
	mux.HandleFunc("POST /ui/restart", p.acting(p.restart))
	return loopbackOnly(http.NewCrossOriginProtection().Handler(mux))
}

func loopbackOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentSecurityPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		if !isLoopback(r.Host) {
			http.Error(w, "The demo answers only at localhost or a loopback address.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}
