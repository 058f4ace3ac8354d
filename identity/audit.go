package identity

import (
	"time"

	"github.com/countersign-dev/countersign/store"
)

// An auditEntry records a change in who is who that the operator did not write.
type auditEntry struct {
	Time    time.Time `json:"time"`
	Event   string    `json:"event"`
	Person  string    `json:"person,omitempty"`
	Account Account   `json:"account,omitempty"`
	Group   string    `json:"group,omitempty"`
	Members []Account `json:"members,omitempty"`
}

func audit(tx *store.Tx, entry auditEntry) {
	entry.Time = tx.Now()
	store.Log(tx, entry)
}
