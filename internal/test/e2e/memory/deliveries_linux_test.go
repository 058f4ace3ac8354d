//go:build integration

package memory

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestUnsignedBodiesDoNotCrowdOutSlack(t *testing.T) {
	const senders, size, mostKept = 400, 1 << 20, 40
	r := capped(t, rig.Options{}, "\nactions:\n")
	allButTheEnd := fmt.Appendf(nil, "POST /slack/events HTTP/1.1\r\nHost: bot\r\nContent-Length: %d\r\n\r\n%s", size, strings.Repeat(" ", size-1))
	var open sync.WaitGroup
	t.Cleanup(open.Wait)
	statuses := make(chan int, senders)
	for range senders {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(r.Bot.URL, "http://"))
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		open.Go(func() { _, _ = conn.Write(allButTheEnd) }) // the server may hang up first
		open.Go(func() {
			status := 0
			if response, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
				status = response.StatusCode
				_ = response.Body.Close()
			}
			statuses <- status
		})
	}
	seen := map[int]int{}
	for range senders - mostKept {
		seen[<-statuses]++
	}
	assert.Positive(t, seen[http.StatusServiceUnavailable], "statuses: %v", seen)
	askAtOnce(t, r, 4, "get_ticket ticket_id=TKT-1", rig.Agent, "Box arrived crushed")
}
