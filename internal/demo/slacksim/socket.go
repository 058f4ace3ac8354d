package slacksim

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

var errNeverLeft = errors.New("the socket closed before the envelope was written")

// frame is a Socket Mode message, in either direction.
type frame struct {
	Type        string          `json:"type"`
	EnvelopeID  string          `json:"envelope_id,omitempty"`
	Payload     json.RawMessage `json:"payload,omitempty"`
	AcceptsBody bool            `json:"accepts_response_payload,omitempty"`
	Retry       int             `json:"retry_attempt,omitempty"`
	RetryReason string          `json:"retry_reason,omitempty"`
	Reason      string          `json:"reason,omitempty"`
	Connections int             `json:"num_connections,omitempty"`
	Info        struct {
		AppID string `json:"app_id"`
	} `json:"connection_info,omitzero"`

	left *bool // set by the writer once the frame is on the wire
}

// socket is one Socket Mode connection, with one reader and one writer.
type socket struct {
	conn   *websocket.Conn
	out    chan frame
	closed chan struct{}
	close  func()
	silent chan struct{} // closed when the writer has returned

	mu      sync.Mutex
	waiting map[string]chan json.RawMessage // by envelope ID
}

func newSocket(conn *websocket.Conn) *socket {
	c := &socket{conn: conn, out: make(chan frame, 64), closed: make(chan struct{}), silent: make(chan struct{}), waiting: map[string]chan json.RawMessage{}}
	c.close = sync.OnceFunc(func() {
		close(c.closed)
		_ = conn.Close() // nothing is left to do if this fails
	})
	conn.SetReadLimit(maxRequestBytes)
	return c
}

func (c *socket) write(ctx context.Context, pingInterval time.Duration) {
	defer close(c.silent)
	defer c.close()
	defer context.AfterFunc(ctx, c.close)() // also frees a blocked write
	ping := time.NewTicker(pingInterval)
	defer ping.Stop()
	for err := error(nil); err == nil; {
		select {
		case f := <-c.out:
			if err = c.conn.WriteJSON(f); err == nil && f.left != nil {
				*f.left = true
			}
		case <-ping.C:
			err = c.conn.WriteMessage(websocket.PingMessage, nil)
		case <-c.closed:
			return
		}
	}
}

// read passes on acknowledgements until the connection ends.
func (c *socket) read() {
	for {
		var ack frame
		if c.conn.ReadJSON(&ack) != nil {
			return
		}
		if waiter := c.forget(ack.EnvelopeID); waiter != nil {
			waiter <- ack.Payload
		}
	}
}

func (c *socket) forget(envelopeID string) chan<- json.RawMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiter := c.waiting[envelopeID]
	delete(c.waiting, envelopeID)
	return waiter
}

func (c *socket) deliver(ctx context.Context, envelopeID string, p parcel) ([]byte, error) {
	acked := make(chan json.RawMessage, 1)
	c.mu.Lock()
	c.waiting[envelopeID] = acked
	c.mu.Unlock()
	defer c.forget(envelopeID)

	f := frame{Type: p.kind, EnvelopeID: envelopeID, Payload: p.payload, AcceptsBody: p.kind != eventParcel, left: new(bool)}
	if p.retry > 0 {
		f.Retry, f.RetryReason = p.retry, strings.TrimPrefix(p.reason, "http_")
	}
	for out := c.out; ; {
		select {
		case out <- f:
			out = nil
		case body := <-acked:
			return body, nil
		case <-ctx.Done():
			return nil, timedOut()
		case <-c.closed:
			if len(acked) > 0 { // acknowledged just before the end
				return <-acked, nil
			}
			if <-c.silent; !*f.left {
				return nil, errNeverLeft
			}
			return nil, &missed{reason: "connection_failed", detail: "its socket closed"}
		}
	}
}
