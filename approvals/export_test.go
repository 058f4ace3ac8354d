package approvals

import "github.com/countersign-dev/countersign/store"

// IndexTail makes two IDs share a tail, which chance would take too long to do.
func IndexTail(tx *store.Tx, id, thread string) { tails.Put(tx, tail{id, thread}) }
