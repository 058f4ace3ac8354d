package rig

import (
	"encoding/json"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// An AuditRecord is what tests look at in the audit log.
type AuditRecord struct {
	Event, Request, Thread, Session, Predecessor, Action string
	Person, Account, Route, Choice, Refusal, Reason      string
	PolicyVersion                                        string `json:"policy_version"`
	Requesters, Approvers                                []string
	Address, Grant                                       string
	Arguments, Facts                                     json.RawMessage
	Time                                                 time.Time
	Plan                                                 string
	Item, Step                                           int
	LeftOut                                              []int  `json:"left_out"`
	CarriedFrom                                          string `json:"carried_from"`
}

// openStore stops the bot and opens its store for reading.
func (r *Rig) openStore(readOnly bool) *store.Store {
	r.t.Helper()
	r.Bot.Kill()
	cfg, err := r.load(r.ConfigPath)
	require.NoError(r.t, err)
	s, err := store.Open(r.Context(), store.Options{Path: cfg.Store.Path, Postgres: cfg.Store.Postgres.Reveal(), ReadOnly: readOnly})
	require.NoError(r.t, err)
	return s
}

// Inspect stops the bot and runs fn on its store.
func (r *Rig) Inspect(fn func(*store.Tx)) {
	r.t.Helper()
	s := r.openStore(true)
	defer func() { require.NoError(r.t, s.Close()) }()
	require.NoError(r.t, s.View(r.Context(), func(tx *store.Tx) error { fn(tx); return nil }))
}

// Tamper stops the bot and lets fn write to its store.
func (r *Rig) Tamper(lock store.Lock, fn func(*store.Tx)) {
	r.t.Helper()
	s := r.openStore(false)
	defer func() { require.NoError(r.t, s.Close()) }()
	require.NoError(r.t, s.Update(r.Context(), []store.Lock{lock}, func(tx *store.Tx) error { fn(tx); return nil }))
}

// Audit returns the records of one event in [Rig.AuditLog].
func (r *Rig) Audit(name string) (records []AuditRecord) {
	r.t.Helper()
	for _, record := range r.AuditLog() {
		if record.Event == name {
			records = append(records, record)
		}
	}
	return records
}

// AuditLog stops the bot, checks the log's chain and returns its records.
func (r *Rig) AuditLog() []AuditRecord {
	r.t.Helper()
	s := r.openStore(true)
	defer func() { require.NoError(r.t, s.Close()) }()

	var records []AuditRecord
	require.NoError(r.t, s.ReadLog(r.Context(), func(e store.LogEntry) error {
		var record AuditRecord
		err := json.Unmarshal(e.Data, &record)
		records = append(records, record)
		assert.NoError(r.t, event.Name(record.Event).Check(), "nobody could search for this event")
		return err
	}))
	return records
}
