package operator

import (
	"context"
	"fmt"
	"io"

	"github.com/countersign-dev/countersign/store"
)

// ExportAudit writes the log as JSON Lines.
var ExportAudit = stream("audit.export", func(ctx context.Context, h Host, _ None, out io.Writer) error {
	return h.Store.ReadLog(ctx, func(e store.LogEntry) error {
		// The record is copied byte for byte, so that anyone can recompute its hash.
		_, err := fmt.Fprintf(out, `{"seq":%d,"hash":"%x","record":%s}`+"\n", e.Seq, e.Hash, e.Data)
		return err
	})
})

// VerifyAudit checks the log's chain, and returns its last entry.
var VerifyAudit = read("audit.verify", func(ctx context.Context, h Host, _ None) (last store.LogEntry, err error) {
	err = h.Store.ReadLog(ctx, func(e store.LogEntry) error { last = e; return nil })
	return last, err
})
