package proof

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"
	"sync/atomic"
)

// A wire lies between the bot and all else. Each life has a key of its own, by which its
// stragglers are known even after the next has begun.
type wire struct {
	server *httptest.Server
	routes *http.ServeMux
	trap   *trap
	lives  sync.Map // by key
	born   int

	current atomic.Pointer[life]
	door    atomic.Pointer[door]
	commits atomic.Int64
	// stirred receives when a commit has come back.
	stirred chan struct{}
	// slowBank makes each payment last until the bot has renewed its lease.
	slowBank atomic.Bool
}

// A door is where one life takes Slack's deliveries.
type door struct {
	*life
	http.Handler
	replaced chan struct{}
}

func newWire(trap *trap) *wire {
	w := &wire{routes: http.NewServeMux(), trap: trap, stirred: make(chan struct{}, 1)}
	w.routes.HandleFunc("/slack/events", w.deliver)
	w.server = httptest.NewServer(w.routes)
	return w
}

// connect leads on to Slack and the model, at /KEY/api/ and /KEY/v1/, and to the bank,
// whose address is part of the policy version and so cannot hold the key.
func (w *wire) connect(slack, bank, model http.Handler) {
	for prefix, to := range map[string]struct {
		kind
		http.Handler
	}{"api": {toSlack, slack}, "v1": {toModel, model}} {
		w.routes.HandleFunc("/life/{key}/"+prefix+"/", func(rw http.ResponseWriter, r *http.Request) {
			key := r.PathValue("key")
			if to.kind == toSlack {
				r.Host += "/life/" + key // the socket's address is built from this
			}
			w.relay(rw, r, key, to.kind, path.Base(r.URL.Path), http.StripPrefix("/life/"+key, to.Handler))
		})
	}
	w.routes.HandleFunc("/bank/", func(rw http.ResponseWriter, r *http.Request) {
		w.relay(rw, r, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), toBank, r.Method, http.StripPrefix("/bank", bank))
	})
}

// begin starts a life, and puts the addresses that it must use in env.
func (w *wire) begin(env map[string]string) *life {
	w.born++
	l, key := &life{trap: w.trap, renewed: make(chan struct{})}, fmt.Sprint("dummy-key-", w.born)
	l.alive, l.end = context.WithCancel(context.Background())
	w.lives.Store(key, l)
	w.current.Store(l)
	own := w.server.URL + "/life/" + key
	env["SLACK_API_URL"], env["MODEL_URL"], env["BANK_URL"], env["BANK_KEY"] = own+"/api/", own+"/v1", w.server.URL+"/bank", key
	return l
}

func (w *wire) aroundCommit(commit func() error) error {
	w.commits.Add(1)
	defer nudge(w.stirred)
	err := w.current.Load().pass(toStore, cmp.Or(caller(), "a job's result"), commit)
	if errors.Is(err, errDead) {
		return nil // or the corpse would go on trying to save what it knows
	}
	return err
}

func nudge(waiter chan<- struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}

func (w *wire) aroundSQL(call func() error) error {
	return w.current.Load().pass(toSQL, caller(), call)
}

func (w *wire) relay(rw http.ResponseWriter, r *http.Request, key string, k kind, site string, to http.Handler) {
	stored, known := w.lives.Load(key)
	body, err := io.ReadAll(r.Body)
	if !known || err != nil {
		panic(http.ErrAbortHandler)
	}
	// What has arrived whole takes effect, whatever becomes of its sender.
	r = r.WithContext(context.WithoutCancel(r.Context()))
	r.Body = io.NopCloser(bytes.NewReader(body))
	l, answer := stored.(*life), httptest.NewRecorder()
	err = l.pass(k, site, func() error {
		if k == toBank && r.Method == http.MethodPost && w.slowBank.Load() {
			select {
			case <-l.renewed:
			case <-l.alive.Done():
			}
		}
		to.ServeHTTP(answer, r)
		return nil
	})
	respond(rw, answer, err)
}

// open sends Slack's deliveries to l, which listens at address.
func (w *wire) open(l *life, address string) {
	if old := w.door.Swap(&door{l, proxyTo(address), make(chan struct{})}); old != nil {
		close(old.replaced)
	}
}

// deliver withholds an acknowledgement that a dead bot gave.
func (w *wire) deliver(rw http.ResponseWriter, r *http.Request) {
	door, answer := w.door.Load(), httptest.NewRecorder()
	if !door.dead() {
		door.ServeHTTP(answer, r)
	}
	if door.dead() {
		panic(http.ErrAbortHandler)
	}
	respond(rw, answer, nil)
}

func respond(rw http.ResponseWriter, answer *httptest.ResponseRecorder, err error) {
	switch {
	case errors.Is(err, errDead):
		panic(http.ErrAbortHandler)
	case err != nil:
		http.Error(rw, err.Error(), http.StatusInternalServerError)
	default:
		maps.Copy(rw.Header(), answer.Header())
		rw.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(rw) // the caller may have gone
	}
}

func proxyTo(address string) http.Handler {
	target, _ := url.Parse(address) // it is one of the test's own servers
	target.Path = ""
	return &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:    &http.Transport{DisableKeepAlives: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
}
