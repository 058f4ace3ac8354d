package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack/socketmode"
)

const (
	// Slack pings about every ten seconds.
	silenceLimit = 30 * time.Second
	writeTimeout = 3 * time.Second

	firstRedial = 100 * time.Millisecond
	maxRedial   = 10 * time.Second
	// A connection that lasted this long earns its successor a prompt dial.
	stableAfter = 5 * time.Second

	envelopesAtOnce = 256

	// When stopping, how long to wait for an idle moment, and then for Slack to close too.
	idleWait  = 2 * time.Second
	closeWait = 2 * time.Second
)

// runSocket does not use slack-go's managed connection, which hangs up before it redials
// and drops envelopes that it cannot parse whole. Either would lose clicks.
func (tr *transport) runSocket(ctx context.Context) error {
	var sockets sync.WaitGroup
	defer sockets.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var gap, warned bool
	for wait := time.Duration(0); sleep(ctx, wait) == nil; {
		wait = min(max(2*wait, firstRedial), maxRedial)
		conn, err := tr.w.dial(ctx)
		if badToken(err) || hasCode(err, "missing_scope") {
			return fmt.Errorf("slack.app_token was refused (%w); make an app-level token with the scope connections:write", err)
		} else if err != nil {
			if ctx.Err() == nil {
				tr.w.log.Warn("cannot connect to Slack", "error", err)
			}
			gap = true
			continue
		}
		// Slack's notice is no promise that the old connection lasted until now.
		if alone := tr.gaps.sockets.Add(1) == 1; gap || warned && alone {
			tr.gaps.missed.Store(true)
		}
		tr.gaps.resume(ctx)
		s, opened := &socket{transport: tr, conn: conn, slots: make(chan struct{}, envelopesAtOnce), closing: make(chan bool, 2)}, time.Now()
		sockets.Go(func() { s.serve(ctx) })
		warned = <-s.closing
		if gap = !warned; time.Since(opened) > stableAfter {
			wait = 0
		}
	}
	return nil
}

func (w *Workspace) socketURL(ctx context.Context) (link string, err error) {
	err = w.call(ctx, limit{name: "apps.connections.open"}, func() (err error) {
		_, link, err = w.api.StartSocketModeContext(ctx)
		return err
	})
	return link, err
}

func (w *Workspace) dial(ctx context.Context) (*websocket.Conn, error) {
	link, err := w.socketURL(ctx)
	if err != nil {
		return nil, err
	}
	conn, response, err := websocket.DefaultDialer.DialContext(ctx, link, nil)
	if response != nil {
		_ = response.Body.Close()
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the address holds a ticket
	}
	return conn, err
}

type socket struct {
	transport *transport
	conn      *websocket.Conn
	writing   sync.Mutex
	slots     chan struct{} // one is taken for each envelope that awaits its answer
	// closing says that a successor is needed, and whether Slack gave notice, in
	// which case this connection serves on until the successor is there.
	closing chan bool
}

func (s *socket) announceClosing(warned bool) {
	select {
	case s.closing <- warned:
	default:
	}
}

func (s *socket) serve(ctx context.Context) {
	var handlers sync.WaitGroup
	defer func() { _ = s.conn.Close() }()
	defer handlers.Wait() // what has been read is still acknowledged
	defer s.announceClosing(false)
	defer s.transport.gaps.sockets.Add(-1)

	defer context.AfterFunc(ctx, s.closeGracefully)()
	listen := func() error { return s.conn.SetReadDeadline(time.Now().Add(silenceLimit)) }
	s.conn.SetReadLimit(2 * maxDelivery)
	s.conn.SetPingHandler(func(data string) error {
		// After our close frame no pong can be sent, and the reading must go on.
		_ = s.conn.WriteControl(websocket.PongMessage, []byte(data), time.Now().Add(writeTimeout))
		return listen()
	})

	for listen() == nil {
		_, data, err := s.conn.ReadMessage()
		if errors.Is(err, websocket.ErrReadLimit) {
			s.transport.w.log.Warn("a message from Slack is over 2 MiB, so its socket is dropped")
		}
		if err != nil {
			s.transport.w.log.Debug("socket closed", "error", err)
			return
		}
		switch envelope := decodeLenient[socketmode.Request](data); {
		case envelope.Type == socketmode.RequestTypeDisconnect:
			s.announceClosing(envelope.Reason != "link_disabled")
		case envelope.EnvelopeID != "":
			s.slots <- struct{}{}
			handlers.Go(func() {
				defer func() { <-s.slots }()
				s.take(context.WithoutCancel(ctx), envelope)
			})
		}
	}
}

// closeGracefully begins the close handshake, and leaves serve reading until Slack answers.
// Hanging up instead would lose the envelopes on their way. Those are now stored, but
// nothing may follow a close frame, not even an acknowledgement, so it goes in an idle moment.
func (s *socket) closeGracefully() {
	for began := time.Now(); len(s.slots) > 0 && time.Since(began) < idleWait; {
		time.Sleep(time.Millisecond)
	}
	time.AfterFunc(closeWait, func() { _ = s.conn.Close() })
	closeFrame := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	if err := s.conn.WriteControl(websocket.CloseMessage, closeFrame, time.Now().Add(writeTimeout)); err != nil {
		s.transport.w.log.Debug("cannot close a socket in good order", "error", err)
	}
}

func (s *socket) take(ctx context.Context, envelope socketmode.Request) {
	response := struct {
		Envelope string          `json:"envelope_id"`
		Payload  json.RawMessage `json:"payload,omitempty"`
	}{Envelope: envelope.EnvelopeID}
	d := delivery{
		Interaction: envelope.Type == socketmode.RequestTypeInteractive, Command: envelope.Type == socketmode.RequestTypeSlashCommands,
		Retry: envelope.RetryAttempt > 0, Payload: envelope.Payload,
	}
	if envelope.AcceptsResponsePayload {
		d.inline = &response.Payload
	}
	if (d.Interaction || d.Command || envelope.Type == socketmode.RequestTypeEventsAPI) && s.transport.accept(ctx, d) != nil {
		return
	}
	ack, _ := json.Marshal(response) // its payload is JSON of our own making
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := errors.Join(s.conn.SetWriteDeadline(time.Now().Add(writeTimeout)), s.conn.WriteMessage(websocket.TextMessage, ack)); err != nil {
		s.transport.w.log.Debug("cannot acknowledge a delivery that is stored", "error", err)
	}
}
