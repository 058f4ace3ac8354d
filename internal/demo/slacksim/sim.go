package slacksim

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// ErrClosed is returned by whatever was waiting when the Sim closed.
var ErrClosed = errors.New("slacksim: closed")

// Sim is one simulated workspace. It is safe for concurrent use.
type Sim struct {
	cfg     Config
	scopes  string // the X-OAuth-Scopes header
	mux     *http.ServeMux
	tasks   *tasks
	webhook *webhook
	sockets *sockets
	calls   callLog
	serial  atomic.Uint64

	// mu guards the workspace. It is never held over I/O or a test's predicate,
	// and nothing done under it for the bot scans the messages.
	mu         sync.Mutex
	origin     string // scheme and host at which the bot last reached us
	users      map[string]User
	groups     map[string]Group
	rooms      map[string]*room // by current and former IDs
	roomOrder  []*room
	dms        map[string]*room // by user
	ephemerals map[string]*feed // by user
	files      map[string]File
	uploads    map[string]*pendingUpload
	clicks     map[string]*click // by trigger ID
	clickOrder []string
	modals     map[string]Modal // by user
	homes      map[string]Home  // by user
	revision   uint64
	changed    signal
}

// New builds a workspace. Serve it with [Sim.Listen] or any HTTP server, and
// call [Sim.Close] when done.
func New(cfg Config) *Sim {
	cfg = cfg.withDefaults()
	s := &Sim{
		cfg:        cfg,
		scopes:     scopeList(cfg.Scopes),
		mux:        http.NewServeMux(),
		tasks:      newTasks(),
		webhook:    newWebhook(cfg.SigningSecret, cfg.Now),
		sockets:    newSockets(),
		users:      map[string]User{cfg.BotUserID: {ID: cfg.BotUserID, Name: cfg.BotName, Bot: true}},
		groups:     map[string]Group{},
		rooms:      map[string]*room{},
		dms:        map[string]*room{},
		ephemerals: map[string]*feed{},
		files:      map[string]File{},
		uploads:    map[string]*pendingUpload{},
		clicks:     map[string]*click{},
		modals:     map[string]Modal{},
		homes:      map[string]Home{},
		revision:   1,
	}
	for _, u := range cfg.Users {
		s.users[u.ID] = u
	}
	for _, b := range cfg.Bots {
		if b.UserID != "" {
			s.users[b.UserID] = User{ID: b.UserID, Name: b.Name, Bot: true}
		}
	}
	for _, g := range cfg.Groups {
		s.groups[g.ID] = g
	}
	for _, c := range cfg.Channels {
		s.addRoom(c)
	}
	s.mux.HandleFunc("/api/{method}", s.serveMethod)
	s.mux.HandleFunc("GET "+socketPath+"{ticket}", s.serveSocket)
	s.mux.HandleFunc("GET "+filePath+"{id}", s.serveFile)
	s.mux.HandleFunc("POST "+uploadPath+"{id}", s.serveUpload)
	s.mux.HandleFunc("POST "+responsePath+"{trigger}", s.serveResponseURL)
	return s
}

// Config returns the configuration with its defaults filled in.
func (s *Sim) Config() Config { return s.cfg }

// ServeHTTP serves everything the bot calls. All of it is below /api/.
func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Listen serves the Sim on a free loopback port until it is closed, and returns
// the API's URL, with its trailing slash.
func (s *Sim) Listen() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("slacksim: %w", err)
	}
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second}
	started := s.tasks.start(func(ctx context.Context) {
		context.AfterFunc(ctx, func() { _ = server.Close() })
		_ = server.Serve(listener) // ends only by the Close above
	})
	if !started {
		return "", errors.Join(ErrClosed, listener.Close())
	}
	origin := "http://" + listener.Addr().String()
	s.setOrigin(origin)
	return origin + "/api/", nil
}

// Close drops the sockets, abandons retries, releases held calls and waits for
// the Sim's goroutines. It may be called more than once.
func (s *Sim) Close() {
	s.tasks.stop()
	s.webhook.client.CloseIdleConnections()
}

// User looks up an account.
func (s *Sim) User(id string) (User, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u, ok := s.users[id]
	return u, ok
}

// Channels lists the conversations as they are now, DMs included.
func (s *Sim) Channels() []Channel {
	s.mu.Lock()
	defer s.mu.Unlock()
	channels := make([]Channel, len(s.roomOrder))
	for i, r := range s.roomOrder {
		channels[i] = r.Channel
		channels[i].Members = slices.Clone(r.Members)
	}
	return channels
}

func (s *Sim) setOrigin(origin string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.origin = origin
}

func (s *Sim) newID(prefix string) string {
	return fmt.Sprintf("%s%08d", prefix, s.serial.Add(1))
}

// touch wakes whoever watches the whole workspace. The caller holds mu.
func (s *Sim) touch() {
	s.revision++
	s.changed.fire()
}
