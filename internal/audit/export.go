package audit

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/countersign-dev/countersign/internal/spreadsheet"
	"github.com/countersign-dev/countersign/store"
)

// A Format is a way to write records.
type Format string

// Only JSONLines can be verified.
const (
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
)

// Prefix returns how an export in this format begins.
func (f Format) Prefix() (string, error) {
	switch f {
	case JSONLines:
		return `{"seq":`, nil
	case CSV:
		return spreadsheet.ByteOrderMark + `"seq",`, nil
	}
	return "", fmt.Errorf("%.40q is not a format; choose %s or %s", string(f), JSONLines, CSV)
}

// Export writes the records that filter selects, oldest first. It checks the chain of
// the whole log, and stops with an error where that is broken.
func Export(ctx context.Context, s *store.Store, filter Filter, format Format, w io.Writer) error {
	if _, err := format.Prefix(); err != nil {
		return err
	}
	out, write := bufio.NewWriter(w), writeLine
	if format == CSV {
		write = writeRow
		if err := writeHeadings(out); err != nil {
			return err
		}
	}
	err := s.ReadLog(ctx, func(entry store.LogEntry) error {
		if r := parse(entry); filter.Match(r) {
			return write(out, r)
		}
		return nil
	})
	return errors.Join(err, out.Flush())
}

// writeLine copies the record byte for byte, so that anyone can recompute its hash.
func writeLine(w io.Writer, r Record) error {
	_, err := fmt.Fprintf(w, `{"seq":%d,"hash":"%x","record":%s}`+"\n", r.Seq, r.Hash, r.Data)
	return err
}
