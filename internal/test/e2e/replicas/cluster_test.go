//go:build integration

package replicas

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

const (
	lease    = 5 * time.Second
	takeover = 10 * time.Second // the promise

	patience = 90 * time.Second
	glance   = 25 * time.Millisecond
)

// A cluster is a rig whose replicas the test starts and Slack reaches as the test says.
type cluster struct {
	*rig.Rig
	t     *testing.T
	store *sql.DB
}

func newCluster(t *testing.T, opts rig.Options) *cluster {
	opts.Binary, opts.Stopped = true, true
	if opts.Postgres == nil {
		opts.Postgres = pgtest.Shared(t)
	}
	c := &cluster{Rig: rig.New(t, opts), t: t}
	var err error
	c.store, err = sql.Open("pgx", c.Env["STORE_URL"])
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.store.Close()) })
	c.DB.SetMaxOpenConns(8)
	return c
}

func ownPostgres(t *testing.T) *pgtest.Server {
	server, err := pgtest.Start()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	return server
}

func (c *cluster) start() *rig.Bot { return c.startOn(c.ConfigPath) }

func (c *cluster) startOn(configPath string) *rig.Bot {
	c.Bot = c.StartReplica(configPath)
	return c.Bot
}

// via has Slack deliver to one replica.
func (c *cluster) via(b *rig.Bot) *cluster {
	c.Sim.SetEventsURL(b.EventsURL())
	return c
}

func (c *cluster) signal(b *rig.Bot, signal syscall.Signal) {
	require.NoError(c.t, b.Process.Signal(signal))
	if signal == syscall.SIGSTOP { // its threads run on until each has been scheduled
		var status syscall.WaitStatus
		_, err := syscall.Wait4(b.Process.Pid, &status, syscall.WUNTRACED, nil)
		require.NoError(c.t, err)
		require.True(c.t, status.Stopped())
	}
}

// The seeded tickets each have an order of their own, whose refund takes one approver.
const firstTicket, refundCents = 1000, 24000

func ticket(n int) string { return fmt.Sprint("TKT-", firstTicket+n) }
func order(n int) string  { return fmt.Sprint("ORD-", firstTicket+n) }
func refund(n int) string {
	return fmt.Sprintf("refund ticket_id=%s amount_cents=%d", ticket(n), refundCents)
}

func (c *cluster) seed(tickets int) {
	c.Exec(fmt.Sprintf(`
		INSERT INTO orders (id, customer, total_cents) SELECT 'ORD-' || n, 'Sample Shop', 90000 FROM generate_series(%[1]d, %[2]d) n;
		INSERT INTO tickets (id, subject, description, priority, order_id)
		SELECT 'TKT-' || n, 'Damaged', 'It came broken.', 'low', 'ORD-' || n FROM generate_series(%[1]d, %[2]d) n`,
		firstTicket, firstTicket+tickets-1))
}

// propose asks for the refund of a seeded ticket and waits for its card.
func (c *cluster) propose(n int) (*rig.Thread, slacksim.Message) {
	c.t.Helper()
	thread := c.Ask(rig.Support1, refund(n))
	return thread, thread.Wait(rig.Card, "Waiting for approval")
}

func (c *cluster) refunds() string { return c.Value("SELECT count(*) FROM refunds") }

// quiet waits until the store holds no job but timers that are far off.
func (c *cluster) quiet() {
	c.t.Helper()
	require.EventuallyWithT(c.t, func(t *assert.CollectT) {
		var left string
		require.NoError(t, c.store.QueryRow(`
			SELECT coalesce(string_agg(kind || ' after ' || failures || ' failures', ', '), '')
			FROM countersign_jobs WHERE due < now() + '1h'`).Scan(&left))
		assert.Empty(t, left)
	}, patience, glance)
}

var prober = http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// probe returns a route's status and body on one line.
func probe(url string) string {
	response, err := prober.Get(url)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body) // a cut body matches no expectation
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(body)))
}

const ready = "200 ready"

func (c *cluster) awaitReadyz(b *rig.Bot, want string) {
	c.t.Helper()
	require.EventuallyWithT(c.t, func(t *assert.CollectT) { assert.Equal(t, want, probe(b.URL+"/readyz")) }, patience, glance)
}
