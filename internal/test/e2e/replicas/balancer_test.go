//go:build integration

package replicas

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const probeEvery = 500 * time.Millisecond

// A balancer shares Slack's requests among the replicas whose /readyz last passed.
// It never tries a second one.
type balancer struct {
	cluster *cluster

	mu    sync.Mutex
	ready []*url.URL
	turn  int
}

func (c *cluster) balance() *balancer {
	b := &balancer{cluster: c}
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      b.route,
		Transport:    &http.Transport{MaxIdleConnsPerHost: 64},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	c.t.Cleanup(server.Close)
	c.Sim.SetEventsURL(server.URL + "/slack/events")
	return b
}

func (b *balancer) route(r *httputil.ProxyRequest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.turn++; len(b.ready) > 0 {
		r.SetURL(b.ready[b.turn%len(b.ready)])
	}
}

// join starts a replica and returns once it is in rotation.
func (b *balancer) join() *rig.Bot {
	c := b.cluster
	replica := c.start()
	target, err := url.Parse(replica.URL)
	require.NoError(c.t, err)
	c.awaitReadyz(replica, ready)
	b.mark(target, true)
	go b.follow(replica, target)
	return replica
}

// follow ends with the replica, whose port another test may be given next.
func (b *balancer) follow(replica *rig.Bot, target *url.URL) {
	defer b.mark(target, false)
	for ticks := time.Tick(probeEvery); ; {
		<-ticks
		if replica.Process.Signal(syscall.Signal(0)) != nil {
			return
		}
		b.mark(target, probe(replica.URL+"/readyz") == ready)
	}
}

func (b *balancer) mark(target *url.URL, ready bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ready = slices.DeleteFunc(b.ready, func(u *url.URL) bool { return u == target }); ready {
		b.ready = append(b.ready, target)
	}
}
