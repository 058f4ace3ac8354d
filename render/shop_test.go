package render_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/demo/clocktest"
	"github.com/countersign-dev/countersign/store"
)

// A shop is the real service with a refund, its undo, a mail and a restart. Jobs run from the start.
type shop struct {
	*approvals.Service
	t  *testing.T
	db *store.Store
}

// till is a remote back end that refuses the address "bounce", and never answers for "silent".
type till struct{}

func (till) Describe() string      { return "till" }
func (till) Target() string        { return "till" }
func (till) Window() time.Duration { return 0 }

func (till) Read(_ context.Context, in approvals.Inputs) (json.RawMessage, error) {
	return fmt.Appendf(nil, `{"customer":"Customer no. %d","total":50000}`, in.Get("order")), nil
}

func (till) Run(ctx context.Context, e approvals.Effect) (json.RawMessage, error) {
	if _, err := e.Check(ctx); err != nil {
		return nil, err
	}
	switch e.Inputs.Get("to") {
	case "bounce":
		return nil, &approvals.Failure{Reason: "no such mailbox"}
	case "silent":
		return nil, context.DeadlineExceeded
	}
	return []byte("{}"), nil
}

func newShop(t *testing.T) shop {
	t.Parallel()
	number, leads := []byte(`{"type":"integer"}`), []approvals.Need{{Roles: []string{"leads"}, Count: 1}}
	amount := []approvals.Argument{{Name: "order", Schema: number}, {Name: "cents", Schema: number}}
	var actions []*approvals.Action
	for _, def := range []approvals.Definition{{
		Name: "refund", Arguments: amount, Facts: []approvals.Fact{{Name: "order", Source: till{}}},
		Rules: []approvals.Rule{{When: "args.cents > 100000", Approve: []approvals.Need{{Roles: []string{"leads"}, Count: 2}}}, {Approve: leads}},
		Card: approvals.CardTemplate{
			Title:  `Refund {{money .args.cents "USD"}} on order {{.args.order}}`,
			Fields: []approvals.FieldTemplate{{Label: "Customer", Template: "{{.facts.order.customer}}"}, {Label: "Paid", Template: `{{money .facts.order.total "USD"}}`}},
			Links:  []approvals.FieldTemplate{{Label: "Order", Template: "https://shop.example/orders/{{.args.order}}"}},
		},
		Undo: &approvals.Reversal{Action: "charge", Within: time.Hour, Arguments: []approvals.UndoArgument{{Name: "order", Value: "args.order"}, {Name: "cents", Value: "args.cents"}}},
	}, {
		Name: "charge", Arguments: amount, Rules: []approvals.Rule{{Approve: leads}},
	}, {
		Name: "mail", Rules: []approvals.Rule{{Allow: true}}, Card: approvals.CardTemplate{Title: "Mail {{.args.to}}"},
		Arguments: []approvals.Argument{{Name: "to", Schema: []byte(`{"type":"string","pattern":"^[a-z0-9@.]+$"}`)}, {Name: "body", Schema: []byte(`{"type":"string"}`)}},
	}, {
		Name: "restart", Rules: []approvals.Rule{{Approve: leads, Window: &approvals.Window{Cron: "0 22 1 1 *", Zone: "Europe/Berlin", For: time.Minute}}},
	}} {
		def.Description, def.Runner = "For a test.", till{}
		action, flaws := approvals.Compile(def)
		require.Empty(t, flaws)
		actions = append(actions, action)
	}
	var people []identity.Listing
	for _, name := range []string{"support1", "lead1", "lead2"} {
		people = append(people, identity.Listing{Name: name, Accounts: person(name).Accounts})
	}
	directory, err := identity.NewDirectory(people, map[string]identity.Role{"leads": {People: []string{"lead1", "lead2"}}})
	require.NoError(t, err)
	quiet, clock := slog.New(slog.DiscardHandler), &clocktest.Clock{}
	clock.Advance(time.Date(time.Now().Year()+1, 12, 30, 12, 0, 0, 0, time.UTC).Sub(clock.Now()))
	db, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "db"), Logger: quiet, Clock: clock})
	require.NoError(t, err)
	policy := &approvals.Policy{Directory: directory, Actions: actions}
	service := approvals.New(approvals.Config{
		Store: db, Logger: quiet, Changed: func(*store.Tx, approvals.Request, approvals.Event) {}, Policy: func() *approvals.Policy { return policy },
	})
	done := make(chan struct{})
	go func() { defer close(done); db.Run(t.Context(), 0) }()
	t.Cleanup(func() { <-done; require.NoError(t, db.Close()) })
	return shop{service, t, db}
}

func refund(order, cents int) string {
	return fmt.Sprintf(`{"action":"refund","arguments":{"order":%d,"cents":%d}}`, order, cents)
}

func mail(to, body string) string {
	text, _ := json.Marshal(body)
	return fmt.Sprintf(`{"action":"mail","arguments":{"to":%q,"body":%s}}`, to, text)
}

func item(steps ...string) string { return `{"steps":[` + strings.Join(steps, ",") + `]}` }

func (s shop) submit(p *approvals.Proposal, err error) (r approvals.Request) {
	s.t.Helper()
	require.NoError(s.t, err)
	thread := s.db.NewID()
	require.NoError(s.t, s.db.Update(s.t.Context(), p.Locks(thread), func(tx *store.Tx) error {
		r = s.Submit(tx, p, approvals.Origin{Thread: thread, Requesters: []identity.Person{person("support1")}})
		s.MarkDelivered(tx, r.ID)
		return nil
	}))
	require.NotEmpty(s.t, r.ID, r.Reason)
	return r
}

func (s shop) plan(items ...string) approvals.Request { return s.planWith("", items...) }

// planWith takes further members of the plan's JSON.
func (s shop) planWith(more string, items ...string) approvals.Request {
	return s.submit(s.PreparePlan(s.t.Context(), approvals.Origin{}, []byte(`{`+more+`"items":[`+strings.Join(items, ",")+`]}`), s.Actions()))
}

// decide returns r as it is after a decision that has to count.
func (s shop) decide(r approvals.Request, by string, d approvals.Decision) approvals.Request {
	s.t.Helper()
	d.Account, d.Request, d.Shown = person(by).Accounts[0], r.ID, true
	locks, err := s.PrepareDecision(s.t.Context(), &d, nil)
	require.NoError(s.t, err)
	var ruling approvals.Ruling
	require.NoError(s.t, s.db.Update(s.t.Context(), locks, func(tx *store.Tx) error {
		ruling = s.Decide(tx, d)
		r, _ = approvals.Get(tx, r.ID)
		return nil
	}))
	require.Empty(s.t, ruling.Refusal, ruling.Message)
	return r
}

func (s shop) approve(r approvals.Request, by string) approvals.Request {
	s.t.Helper()
	return s.decide(r, by, approvals.Decision{Choice: approvals.Approve})
}

func (s shop) get(id string) approvals.Request {
	return s.until(id, func(approvals.Request) bool { return true })
}

func (s shop) settled(id string) approvals.Request {
	return s.until(id, func(r approvals.Request) bool { return r.State.Settled() })
}

func (s shop) until(id string, done func(approvals.Request) bool) approvals.Request {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	r, err := s.Await(ctx, id, done)
	require.NoError(s.t, err)
	return r
}
