package session

import (
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// An auditEntry shares its field names with those that approvals writes.
type auditEntry struct {
	Time        time.Time        `json:"time"`
	Event       event.Name       `json:"event"`
	Thread      string           `json:"thread"`
	Session     string           `json:"session"`
	Predecessor string           `json:"predecessor,omitempty"`
	Address     string           `json:"address,omitempty"`
	Person      string           `json:"person,omitempty"`
	Account     identity.Account `json:"account,omitempty"`
	Trigger     string           `json:"trigger,omitempty"`
	Due         time.Time        `json:"due,omitzero"`
	Control     string           `json:"control,omitempty"`
	Subject     string           `json:"subject,omitempty"`
	Reason      string           `json:"reason,omitempty"`
	Tokens      int              `json:"tokens,omitzero"`
}

func audit(tx *store.Tx, t *thread, entry auditEntry) {
	entry.Time, entry.Thread = tx.Now(), t.ID
	store.Log(tx, entry)
}
