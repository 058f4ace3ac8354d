package proof

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/gorilla/websocket"
)

// connectSocket leads each life's Socket Mode connections on to the Slack at api.
func (w *wire) connectSocket(api string) {
	w.routes.HandleFunc("/life/{key}/api/-/socket/{ticket}", func(rw http.ResponseWriter, r *http.Request) {
		stored, _ := w.lives.Load(r.PathValue("key")) // the address is of the wire's own making
		l := stored.(*life)
		var slack *websocket.Conn
		err := l.pass(toSocket, "handshake", func() (err error) {
			var answer *http.Response
			slack, answer, err = websocket.DefaultDialer.Dial(strings.Replace(api, "http", "ws", 1)+"-/socket/"+r.PathValue("ticket"), nil)
			if err == nil {
				err = answer.Body.Close()
			}
			return err
		})
		if slack != nil {
			defer func() { _ = slack.Close() }()
		}
		if err != nil {
			respond(rw, nil, err)
			return
		}
		if bot, err := new(websocket.Upgrader).Upgrade(rw, r, nil); err == nil {
			defer func() { _ = bot.Close() }()
			l.carry(slack, bot)
		}
	})
}

// carry passes frames both ways until one fails, which on a socket means that the
// connection breaks.
func (l *life) carry(slack, bot *websocket.Conn) {
	defer context.AfterFunc(l.alive, func() { _ = bot.Close() })()
	hangUp := func() { _ = bot.NetConn().(*net.TCPConn).CloseWrite() } // it may be closed
	go func() {
		l.pump(slack, bot, "envelope")
		hangUp()
	}()
	l.pump(bot, slack, "acknowledgement")
	hangUp()
	// The bot closes its end when it has handled all that it read. Until then Slack must
	// not try again, or the test could end with the first try still under way.
	_, _ = io.Copy(io.Discard, bot.NetConn())
}

func (l *life) pump(from, to *websocket.Conn, site string) {
	for {
		kind, frame, err := from.ReadMessage()
		if err != nil {
			return
		}
		send := func() error { return to.WriteMessage(kind, frame) }
		if bytes.Contains(frame, []byte(`"envelope_id"`)) {
			err = l.pass(toSocket, site, send)
		} else {
			err = send()
		}
		if err != nil {
			return
		}
	}
}
