package operator

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// backupPatience is how long a command may take nothing of a backup. One that was
// suspended would otherwise hold a snapshot, and in the end the server's writes with it.
const backupPatience = 30 * time.Second

// BackupOptions are the input of [Backup].
type BackupOptions struct {
	EvenIfMoved bool `json:"even_if_moved,omitzero"`
}

// Backup writes a backup of the store. A nightly job that still names a file which has
// been moved must fail, or the store that is in use would go without.
var Backup = stream("store.backup", func(ctx context.Context, h Host, opts BackupOptions, out io.Writer) error {
	if err := h.Store.Moved(); err != nil && !opts.EvenIfMoved {
		return fmt.Errorf("this file is no longer the store, and only --even-if-moved backs it up: %w", err)
	}
	return h.Store.Backup(ctx, impatient{out.(http.ResponseWriter)})
})

type impatient struct{ w http.ResponseWriter }

func (i impatient) Write(p []byte) (int, error) {
	if err := http.NewResponseController(i.w).SetWriteDeadline(time.Now().Add(backupPatience)); err != nil {
		return 0, err
	}
	return i.w.Write(p)
}

// CheckStore looks for damage in the store.
var CheckStore = read("store.check", func(ctx context.Context, h Host, _ None) (store.Contents, error) {
	return h.Store.Check(ctx)
})
