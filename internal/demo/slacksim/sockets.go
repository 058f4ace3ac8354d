package slacksim

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/gorilla/websocket"
)

const (
	socketPath = "/api/-/socket/"
	maxSockets = 10
)

// sockets is the set of Socket Mode connections.
type sockets struct {
	mu       sync.Mutex
	tickets  map[string]bool
	open     []*socket
	live     []*socket // the open ones that have not been asked to leave
	refusing bool
	turn     int
	joined   signal
}

func newSockets() *sockets { return &sockets{tickets: map[string]bool{}} }

// The one-use ticket authenticates a connection. Clients send Slack's origin.
var upgrader = websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}

func (s *Sim) connectionsOpen(call Call) (reply, error) {
	ticket := rand.Text()
	s.sockets.mu.Lock()
	defer s.sockets.mu.Unlock()
	s.sockets.tickets[ticket] = true
	return struct {
		status
		URL string `json:"url"`
	}{success, "ws://" + call.host + socketPath + ticket}, nil
}

func (s *Sim) serveSocket(w http.ResponseWriter, r *http.Request) {
	others, code := s.sockets.admit(r.PathValue("ticket"))
	if code != http.StatusOK {
		http.Error(w, http.StatusText(code), code)
		return
	}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered
	}
	c := newSocket(conn)
	greeting := frame{Type: "hello", Connections: others + 1}
	greeting.Info.AppID = s.cfg.AppID
	c.out <- greeting
	if !s.tasks.start(func(ctx context.Context) { c.write(ctx, s.cfg.PingInterval) }) {
		c.close()
		return
	}
	if s.sockets.add(c) {
		c.read()
	}
	s.sockets.remove(c)
	c.close()
}

func (p *sockets) admit(ticket string) (others, httpStatus int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	valid := p.tickets[ticket]
	delete(p.tickets, ticket)
	switch {
	case !valid:
		return 0, http.StatusUnauthorized
	case p.refusing || len(p.open) >= maxSockets:
		return 0, http.StatusServiceUnavailable
	}
	return len(p.open), http.StatusOK
}

func (p *sockets) add(c *socket) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.refusing {
		return false
	}
	p.open, p.live = append(p.open, c), append(p.live, c)
	p.joined.fire()
	return true
}

func (p *sockets) remove(c *socket) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isIt := func(other *socket) bool { return other == c }
	p.open, p.live = slices.DeleteFunc(p.open, isIt), slices.DeleteFunc(p.live, isIt)
}

// deliver hands the parcel to any one connection.
func (p *sockets) deliver(ctx context.Context, envelopeID string, what parcel) ([]byte, error) {
	p.mu.Lock()
	if len(p.live) == 0 {
		p.mu.Unlock()
		return nil, &missed{reason: "connection_failed", detail: "it is not connected"}
	}
	p.turn++
	c := p.live[p.turn%len(p.live)]
	p.mu.Unlock()
	body, err := c.deliver(ctx, envelopeID, what)
	if errors.Is(err, errNeverLeft) { // only such a parcel may go elsewhere without being a retry
		p.remove(c)
		return p.deliver(ctx, envelopeID, what)
	}
	return body, err
}

// WaitForSocket waits until the bot has a connection that can take an event.
func (s *Sim) WaitForSocket(ctx context.Context) error {
	for {
		s.sockets.mu.Lock()
		connected, next := len(s.sockets.live) > 0, s.sockets.joined.next()
		s.sockets.mu.Unlock()
		if connected {
			return nil
		}
		if err := s.tasks.await(ctx, next); err != nil {
			return fmt.Errorf("slacksim: no socket connected: %w", err)
		}
	}
}

// RefreshSockets asks every connection to reconnect, as Slack does every few
// hours, and sends nothing more on them.
func (s *Sim) RefreshSockets() {
	s.sockets.mu.Lock()
	leaving := s.sockets.live
	s.sockets.live = nil
	s.sockets.mu.Unlock()
	for _, c := range leaving {
		select {
		case c.out <- frame{Type: "disconnect", Reason: "refresh_requested"}:
		case <-c.closed:
		}
	}
}

// DropSockets cuts every connection without warning.
func (s *Sim) DropSockets() {
	s.sockets.mu.Lock()
	dropped := s.sockets.open
	s.sockets.open, s.sockets.live = nil, nil
	s.sockets.mu.Unlock()
	for _, c := range dropped {
		c.close()
	}
}

// RefuseSockets turns away new connections, or admits them again.
func (s *Sim) RefuseSockets(refuse bool) {
	s.sockets.mu.Lock()
	defer s.sockets.mu.Unlock()
	s.sockets.refusing = refuse
}
