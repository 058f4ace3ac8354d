package approvals

import "github.com/countersign-dev/countersign/store"

// CountOpen returns how many requests are not settled. It reads none of them.
func CountOpen(tx *store.Tx) int { return openRequests.Count(tx) }
