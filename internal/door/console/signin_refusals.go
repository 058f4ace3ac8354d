package console

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

const (
	refusalWindow = time.Hour
	// maxRefusedAccounts is how many accounts' refusals one replica records in a window.
	maxRefusedAccounts = 60
)

// Anyone at all can cause these, so they are recorded in these words alone.
const (
	providerRefused = "The identity provider did not sign the visitor in."
	notVerified     = "The identity provider's answer could not be verified."
)

var plainAddress = regexp.MustCompile(`^[A-Za-z0-9._+'-]{1,64}@[A-Za-z0-9.-]{1,100}$`)

// A refusedEntry is the audit record of a sign-in that never reached the directory.
type refusedEntry struct {
	Time    time.Time        `json:"time"`
	Event   event.Name       `json:"event"`
	Account identity.Account `json:"account,omitempty"`
	Email   string           `json:"email,omitempty"`
	Route   string           `json:"route"`
	Reason  string           `json:"reason"`
	// Unrecorded counts the refusals since the last record that got none of their own.
	Unrecorded int `json:"unrecorded,omitzero"`
}

// A refusalQuota keeps visitors from filling the log. In each window it admits one record
// for each account, and one for each reason that has no account.
type refusalQuota struct {
	mu         sync.Mutex
	began      time.Time
	reasons    map[string]bool
	accounts   map[identity.Account]bool
	unrecorded int
}

func (q *refusalQuota) admit(entry *refusedEntry) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if entry.Time.Sub(q.began) >= refusalWindow {
		q.began, q.reasons, q.accounts = entry.Time, map[string]bool{}, map[identity.Account]bool{}
	}
	switch {
	case entry.Account == "" && !q.reasons[entry.Reason]:
		q.reasons[entry.Reason] = true
	case entry.Account != "" && !q.accounts[entry.Account] && len(q.accounts) < maxRefusedAccounts:
		q.accounts[entry.Account] = true
	default:
		q.unrecorded++
		return false
	}
	entry.Unrecorded, q.unrecorded = q.unrecorded, 0
	return true
}

// auditRefusal records a refused sign-in. reason must be the server's own words, and an
// account and an address must be ones that the provider has vouched for.
func (v *visit) auditRefusal(account identity.Account, email, reason string) {
	entry := refusedEntry{Time: v.cfg.Store.Now(), Event: event.SignInRefused, Account: account, Route: route, Reason: reason}
	if plainAddress.MatchString(email) {
		entry.Email = strings.ToLower(email)
	}
	if !v.refusals.admit(&entry) {
		return
	}
	if err := v.update([]store.Lock{session{Account: account}.Lock()}, func(tx *store.Tx) { store.Log(tx, entry) }); err != nil {
		v.cfg.Logger.Error("cannot audit a refused sign-in", "error", err) // it stays refused
	}
}
