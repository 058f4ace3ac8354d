package identity

import (
	"time"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// An auditEntry records a change in who is who that the operator did not write.
type auditEntry struct {
	Time    time.Time  `json:"time"`
	Event   event.Name `json:"event"`
	Person  string     `json:"person,omitempty"`
	Account Account    `json:"account,omitempty"`
	Group   string     `json:"group,omitempty"`
	Members []Account  `json:"members,omitempty"`

	// Of a login.
	Issuer  string   `json:"issuer,omitempty"`
	Subject string   `json:"subject,omitempty"`
	Email   string   `json:"email,omitempty"`
	Linked  Account  `json:"linked,omitempty"`
	Groups  []string `json:"groups,omitempty"`
	Former  []string `json:"former_groups,omitempty"`
	By      string   `json:"by,omitempty"`
	Reason  string   `json:"reason,omitempty"`
}

func audit(tx *store.Tx, entry auditEntry) {
	entry.Time = tx.Now()
	store.Log(tx, entry)
}
