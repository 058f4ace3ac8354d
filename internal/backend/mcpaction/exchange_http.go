package mcpaction

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/countersign-dev/countersign/internal/memory"
)

// lightenBody counts and bounds a response's body, and takes its messages to x.
func (x *exchange) lightenBody(response *http.Response) error {
	var body io.Reader = http.MaxBytesReader(nil, response.Body, maxMessage)
	if x != nil {
		body = memory.Reader(x.ctx, x.owner, body)
	}
	if strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream") {
		response.Body = &events{Closer: response.Body, x: x, lines: bufio.NewReader(body)}
		return nil
	}
	// Read here, a bad body fails only its own request. In the SDK it would end the session.
	defer response.Body.Close()
	data, err := io.ReadAll(body)
	if err == nil {
		data, err = x.lightenJSON(data)
	}
	response.Body = io.NopCloser(bytes.NewReader(data))
	return err
}

// lightenJSON is [exchange.lighten] for a message that is still encoded.
func (x *exchange) lightenJSON(data []byte) ([]byte, error) {
	if memory.StructsSize(data) <= smallMessage {
		return data, nil
	}
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return nil, errors.New("its answer is not a JSON-RPC message")
	}
	if message = x.lighten(message); message == nil {
		return nil, nil
	}
	return jsonrpc.EncodeMessage(message)
}

// events passes on a stream of server-sent events, each with its data lightened.
type events struct {
	io.Closer
	x     *exchange
	lines *bufio.Reader
	next  bytes.Buffer
	err   error
}

func (e *events) Read(into []byte) (int, error) {
	for e.next.Len() == 0 {
		if e.err != nil {
			return 0, e.err
		}
		if e.err = e.readEvent(); e.err != nil && !errors.Is(e.err, io.EOF) {
			e.next.Reset() // it is not whole
		}
	}
	return e.next.Read(into)
}

func (e *events) readEvent() (err error) {
	var data, line []byte
	for err == nil {
		line, err = e.lines.ReadBytes('\n')
		if line = bytes.TrimRight(line, "\r\n"); len(line) == 0 {
			break
		}
		// Line breaks in JSON are only white space, so the parts can share a line.
		if part, isData := bytes.CutPrefix(line, []byte("data:")); !isData {
			e.next.Write(append(line, '\n'))
		} else if data == nil {
			data = part
		} else {
			data = append(append(data, ' '), part...)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	data, unreadable := e.x.lightenJSON(data)
	if unreadable != nil {
		return unreadable
	}
	if len(data) > 0 {
		e.next.WriteString("data:")
		e.next.Write(append(data, '\n'))
	}
	e.next.WriteByte('\n')
	return err
}
