package approvals_test

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/clocktest"
	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
	"github.com/countersign-dev/countersign/store"
)

const (
	support1 identity.Account = "U0SUPPORT1"
	support2 identity.Account = "U0SUPPORT2"
	lead1    identity.Account = "U0LEAD1"
	lead1Alt identity.Account = "U0LEAD1ALT"
	lead2    identity.Account = "U0LEAD2"
	finance1 identity.Account = "U0FINANCE1"
	finance2 identity.Account = "U0FINANCE2"

	raise       = `{"ticket_id":"TKT-1","priority":"high"}`
	smallRefund = `{"ticket_id":"TKT-1","amount_cents":100}`
	oneRefund   = `{"ticket_id":"TKT-2","amount_cents":24000}`
	twoRefund   = `{"ticket_id":"TKT-3","amount_cents":250000}`
)

// A desk is the service on the real store and the real helpdesk, with no door. Jobs
// run only once the test calls work, so it can act between a decision and its write.
type desk struct {
	*approvals.Service
	t     *testing.T
	ctx   context.Context
	store *store.Store
	clock *clocktest.Clock
	db    *sql.DB
	path  string
	// thread, if set, is where every proposal is made.
	thread string
	policy atomic.Pointer[approvals.Policy]
	// fault, if set, takes the place of the next commit.
	fault atomic.Pointer[func(commit func() error) error]
	// wire, if set, changes the service's Config.
	wire func(*approvals.Config)
}

func newDesk(t *testing.T, edits ...string) *desk {
	t.Helper()
	t.Parallel()
	return newSerialDesk(t, edits...)
}

// newSerialDesk is for a test that counts the whole process's allocations.
func newSerialDesk(t *testing.T, edits ...string) *desk {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	dir := t.TempDir()
	d := &desk{t: t, ctx: ctx, clock: &clocktest.Clock{}}
	var err error
	d.path, err = helpdesk.Install(dir)
	require.NoError(t, err)
	d.db, err = sql.Open("sqlite", filepath.Join(dir, "helpdesk.db")+"?_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.store.Close()); require.NoError(t, d.db.Close()) })
	d.open()
	d.reconfigure(edits...)
	return d
}

// open opens the store and makes the service, as a process does when it starts.
func (d *desk) open() {
	quiet := slog.New(slog.DiscardHandler)
	var err error
	d.store, err = store.Open(d.ctx, store.Options{Path: filepath.Join(filepath.Dir(d.path), "store.db"), Clock: d.clock, Logger: quiet,
		AroundCommit: func(commit func() error) error {
			if fault := d.fault.Swap(nil); fault != nil {
				return (*fault)(commit)
			}
			return commit()
		}})
	require.NoError(d.t, err)
	cfg := approvals.Config{Store: d.store, Policy: d.policy.Load, Changed: func(*store.Tx, approvals.Request, approvals.Event) {}, Logger: quiet}
	if d.wire != nil {
		d.wire(&cfg)
	}
	d.Service = approvals.New(cfg)
}

// reconfigure replaces pairs of old and new text in the configuration, and loads it.
func (d *desk) reconfigure(edits ...string) {
	d.t.Helper()
	data, err := os.ReadFile(d.path)
	require.NoError(d.t, err)
	text := string(data)
	for i := 0; i < len(edits); i += 2 {
		require.Contains(d.t, text, edits[i])
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	require.NoError(d.t, os.WriteFile(d.path, []byte(text), 0o600))
	cfg, err := config.Load(d.path, config.Options{Simulated: true, Getenv: func(string) (string, bool) { return "", false }})
	require.NoError(d.t, err)
	backends, err := cfg.Open()
	require.NoError(d.t, err)
	d.t.Cleanup(func() { require.NoError(d.t, backends.Close()) })

	var people []identity.Listing
	for _, p := range cfg.People {
		listing := identity.Listing{Name: p.Name, Email: p.Email, Service: p.Service}
		for _, account := range p.Accounts {
			listing.Accounts = append(listing.Accounts, identity.Account(account))
		}
		people = append(people, listing)
	}
	roles := map[string]identity.Role{}
	for name, role := range cfg.Roles {
		roles[name] = identity.Role{People: role.People}
	}
	directory, err := identity.NewDirectory(people, roles)
	require.NoError(d.t, err)
	db := backends.Databases["helpdesk"]
	d.policy.Store(&approvals.Policy{Directory: directory.WithReaders(cfg.Labels), Actions: backends.Actions, Admins: cfg.Admins, Ledgers: map[string]approvals.Ledger{db.Target(): db},
		MaxPending: cfg.Sessions.MaxPending, MaxProposals: cfg.Sessions.MaxProposals})
}

func (d *desk) work() {
	ctx, stop := context.WithCancel(d.ctx)
	done := make(chan struct{})
	go func() { defer close(done); d.store.Run(ctx, 0) }()
	d.t.Cleanup(func() { stop(); <-done })
}

// workUntilStopped is work for a test that must know that the running jobs are over.
func (d *desk) workUntilStopped() (stop func()) {
	ctx, cancel := context.WithCancel(d.ctx)
	done := make(chan struct{})
	go func() { defer close(done); d.store.Run(ctx, time.Minute) }()
	return func() { cancel(); <-done }
}

func (d *desk) update(ref string, fn func(*store.Tx)) {
	d.t.Helper()
	var locks []store.Lock
	require.NoError(d.t, d.store.View(d.ctx, func(tx *store.Tx) error { locks, _ = approvals.Locks(tx, ref); return nil }))
	require.NoError(d.t, d.store.Update(d.ctx, append(locks, "door"), func(tx *store.Tx) error { fn(tx); return nil }))
}

// submit proposes in a new thread, and does not show the card.
func (d *desk) submit(action, arguments string, by ...identity.Account) (r approvals.Request) {
	d.t.Helper()
	p, err := d.Prepare(d.ctx, action, []byte(arguments))
	require.NoError(d.t, err)
	origin := approvals.Origin{Thread: cmp.Or(d.thread, d.store.NewID()), Session: "session", Channel: "C0HELPDESK"}
	require.NoError(d.t, d.store.Update(d.ctx, p.Locks(origin.Thread), func(tx *store.Tx) error {
		for _, account := range by {
			name := d.policy.Load().Directory.Identify(tx, account).Person.Name
			origin.Requesters = append(origin.Requesters, identity.Person{Name: name, Accounts: []identity.Account{account}})
		}
		r = d.Submit(tx, p, origin)
		return nil
	}))
	return r
}

// propose returns a pending request whose card has been shown.
func (d *desk) propose(action, arguments string, by ...identity.Account) approvals.Request {
	d.t.Helper()
	r := d.submit(action, arguments, by...)
	require.Equal(d.t, approvals.Pending, r.State, r.Reason)
	d.update(r.ID, func(tx *store.Tx) { d.MarkDelivered(tx, r.ID) })
	return r
}

func (d *desk) decide(decision approvals.Decision) (ruling approvals.Ruling) {
	d.t.Helper()
	d.update(decision.Request, func(tx *store.Tx) { ruling = d.Decide(tx, decision) })
	return ruling
}

// must makes a decision that has to count.
func (d *desk) must(account identity.Account, choice approvals.Choice, r approvals.Request) {
	d.t.Helper()
	require.Empty(d.t, d.decide(approvals.Decision{Account: account, Request: r.ID, Choice: choice, Route: "test"}).Refusal)
}

func (d *desk) get(r approvals.Request) approvals.Request {
	d.t.Helper()
	d.update(r.ID, func(tx *store.Tx) { r, _ = approvals.Get(tx, r.ID) })
	return r
}

func (d *desk) settled(r approvals.Request) approvals.Request {
	d.t.Helper()
	return d.until(r, func(r approvals.Request) bool { return r.State.Settled() })
}

// until waits for a change that a job makes.
func (d *desk) until(r approvals.Request, done func(approvals.Request) bool) approvals.Request {
	d.t.Helper()
	r, err := d.Await(d.ctx, r.ID, done)
	require.NoError(d.t, err)
	return r
}

func (d *desk) refusal(account identity.Account, choice approvals.Choice, r approvals.Request) approvals.Refusal {
	d.t.Helper()
	return d.decide(approvals.Decision{Account: account, Request: r.ID, Choice: choice}).Refusal
}

func (d *desk) deactivate(account identity.Account) {
	require.NoError(d.t, d.policy.Load().Directory.Learn(d.ctx, d.store, identity.Profile{Account: account, Deactivated: true}))
}

func (d *desk) exec(statement string) {
	d.t.Helper()
	_, err := d.db.ExecContext(d.ctx, statement)
	require.NoError(d.t, err)
}

func (d *desk) refunds() (n int) {
	d.t.Helper()
	require.NoError(d.t, d.db.QueryRowContext(d.ctx, "SELECT count(*) FROM refunds").Scan(&n))
	return n
}

type auditRecord struct {
	Event, Request, Person, Account, Refusal, Reason string
	PolicyVersion                                    string `json:"policy_version"`
	Approvers                                        []string
	Arguments, Definition                            json.RawMessage
}

func (d *desk) audited(event string) (records []auditRecord) {
	d.t.Helper()
	require.NoError(d.t, d.store.ReadLog(d.ctx, func(e store.LogEntry) error {
		var record auditRecord
		err := json.Unmarshal(e.Data, &record)
		if record.Event == event {
			records = append(records, record)
		}
		return err
	}))
	return records
}
