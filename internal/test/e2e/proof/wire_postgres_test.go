package proof

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// upkeep names what the store commits to PostgreSQL by itself, and so past AroundCommit,
// by a part of the statement. A course names each, and fails if one is reworded.
var upkeep = map[string]string{
	"create":    "INSERT INTO countersign_meta",
	"adopt":     "INSERT INTO countersign_configs",
	"claim":     "SET claims = claims + 1",
	"renew":     "AND lease IS NOT NULL FOR UPDATE SKIP LOCKED",
	"give back": "SET lease = NULL WHERE id = $1 AND claims",
	"confirm":   "WITH held AS", // every commit of a job's has it too
}

// tapPostgres returns an address for the store at direct that leads through l's gate.
func tapPostgres(t testing.TB, l *life, direct string) string {
	address, err := url.Parse(direct)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() }) // no sooner, or the port could go to another test
	server := address.Host
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go l.tap(client, server)
		}
	}()
	address.Host = listener.Addr().String()
	return address.String()
}

// tap carries one connection until either end closes it or a fault breaks it.
func (l *life) tap(client net.Conn, address string) {
	defer func() { _ = client.Close() }()
	server, err := new(net.Dialer).DialContext(l.alive, "tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	line := pgLine{life: l, server: server, answers: bufio.NewReader(server), statements: map[string]string{}}
	requests := bufio.NewReader(client)
	hello, err := readMessage(requests, 0)
	if err == nil {
		err = line.exchange(hello, awaitsClient)
	}
	for err == nil {
		if _, err = line.heard.WriteTo(client); err == nil {
			err = line.forward(requests)
		}
	}
}

// A pgLine speaks to PostgreSQL in turns. A notification therefore waits for the next
// turn, which a lone bot does not notice.
type pgLine struct {
	*life
	server     net.Conn
	answers    *bufio.Reader
	heard      bytes.Buffer      // what the client is yet to be told
	statements map[string]string // by the name that they were prepared under
}

var flushMessage, syncMessage = []byte("H\x00\x00\x00\x04"), []byte("S\x00\x00\x00\x04")

// forward passes on the client's messages up to the next that it wants an answer to.
func (p *pgLine) forward(requests *bufio.Reader) error {
	var batch []byte
	var statements string
	for {
		message, err := readMessage(requests, 1)
		if err != nil {
			return err
		}
		batch = append(batch, message...)
		switch fields := strings.SplitN(string(message[5:]), "\x00", 3); message[0] {
		case 'P': // Parse
			p.statements[fields[0]] = fields[1]
		case 'B': // Bind
			statements += p.statements[fields[1]]
		case 'S', 'Q', 'p', 'X': // Sync, Query, a password, Terminate
			return p.send(batch, siteOf(statements))
		}
	}
}

func siteOf(statements string) string {
	for site, part := range upkeep {
		if strings.Contains(statements, part) && (site != "confirm" || !strings.HasSuffix(statements, "COMMIT")) {
			return site
		}
	}
	return ""
}

func (p *pgLine) send(batch []byte, site string) error {
	if site == "claim" {
		// Most find no job, and are no point. Nothing commits before the Sync, so look first.
		var found bool
		err := p.exchange(append(bytes.TrimSuffix(batch, syncMessage), flushMessage...), func(message []byte) bool {
			found = found || message[0] == 'D'            // DataRow
			return message[0] == 'C' || message[0] == 'E' // CommandComplete, Error
		})
		if batch = syncMessage; err != nil {
			return err
		} else if !found {
			site = ""
		}
	}
	if site == "" {
		return p.exchange(batch, awaitsClient)
	}
	if site == "renew" {
		defer nudge(p.renewed)
	}
	return p.pass(toUpkeep, site, func() error { return p.exchange(batch, awaitsClient) })
}

// exchange sends request and hears the answers up to the last.
func (p *pgLine) exchange(request []byte, last func([]byte) bool) error {
	if _, err := p.server.Write(request); err != nil {
		return err
	}
	for {
		message, err := readMessage(p.answers, 1)
		if p.heard.Write(message); err != nil || last(message) {
			return err
		}
	}
}

// awaitsClient matches ReadyForQuery, and the two challenges of SCRAM.
func awaitsClient(message []byte) bool {
	return message[0] == 'Z' || message[0] == 'R' && (message[8] == 10 || message[8] == 11)
}

// readMessage reads one whose length follows a type of so many bytes. The first has none.
func readMessage(r *bufio.Reader, typeBytes int) ([]byte, error) {
	head, err := r.Peek(typeBytes + 4)
	if err != nil {
		return nil, err
	}
	message := make([]byte, typeBytes+int(binary.BigEndian.Uint32(head[typeBytes:])))
	_, err = io.ReadFull(r, message)
	return message, err
}
