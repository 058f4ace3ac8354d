package bot_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A mailer is the service behind the action mail.
type mailer struct {
	mu   sync.Mutex
	sent []string // the tickets
	// answer, if set, gives the status for a ticket. It may take its time.
	answer func(ticket string) int
}

func (m *mailer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ticket, status := strings.TrimPrefix(r.URL.Path, "/"), http.StatusOK
	if m.answer != nil {
		status = m.answer(ticket)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if w.WriteHeader(status); status == http.StatusOK {
		m.sent = append(m.sent, ticket)
	}
}

func (m *mailer) tickets() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return append([]string(nil), m.sent...)
}

// newShop is a desk with the action mail, which a rule allows, and with tickets from TKT-101 on.
// Each has an order of its own.
func newShop(t *testing.T, m *mailer, tickets int, opts rig.Options) desk {
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	opts.Edits = append(opts.Edits, "actions:\n", `actions:
  mail:
    description: Write to a ticket's customer.
    args:
      ticket_id: {type: string, pattern: '^TKT-[0-9]+$'}
      body: {type: string, maxLength: 500}
    rules:
      - allow: true
    card: {title: 'Mail the customer of {{.args.ticket_id}}'}
    run:
      http: {url: '`+server.URL+`/{ticket_id}'}
`)
	d := newDesk(t, opts)
	var orders, rows []string
	for n := 101; n <= 100+tickets; n++ {
		orders = append(orders, fmt.Sprintf("('ORD-%d', 'Customer %[1]d', 30000)", n))
		rows = append(rows, fmt.Sprintf("('TKT-%d', 'Lost', 'It never came.', 'low', 'ORD-%[1]d')", n))
	}
	d.Exec("INSERT INTO orders (id, customer, total_cents) VALUES " + strings.Join(orders, ", "))
	d.Exec("INSERT INTO tickets (id, subject, description, priority, order_id) VALUES " + strings.Join(rows, ", "))
	return d
}

// These are steps for a ticket's number. Finance decides a large refund, and a rule allows a small one.
const (
	largeRefundStep = `{"action":"refund","arguments":{"ticket_id":"TKT-%d","amount_cents":24000}}`
	smallRefundStep = `{"action":"refund","arguments":{"ticket_id":"TKT-%d","amount_cents":500}}`
	mailStep        = `{"action":"mail","arguments":{"ticket_id":"TKT-%d","body":"Your refund is on its way."}}`
)

// planOf is the command for a plan with one item of these steps for each ticket.
func planOf(tickets int, steps ...string) string {
	var items []string
	for n := 101; n <= 100+tickets; n++ {
		items = append(items, `{"steps":[`+strings.ReplaceAll(strings.Join(steps, ","), "%d", fmt.Sprint(n))+`]}`)
	}
	return `countersign_plan {"items":[` + strings.Join(items, ",") + `]}`
}

// propose returns a plan's card.
func (d desk) propose(plan string) (*rig.Thread, slacksim.Message) {
	d.t.Helper()
	thread := d.Ask(rig.Support1, plan)
	return thread, d.await(thread, offers("Approve"))
}

// statusOf says a bare status, and waits for an answer with all of texts.
func (d desk) statusOf(thread *rig.Thread, texts ...string) {
	d.t.Helper()
	thread.Ask(rig.Support1, "status")
	thread.Wait(rig.Notice, append(texts, "Owner: support1")...)
}
