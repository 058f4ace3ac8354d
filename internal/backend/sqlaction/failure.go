package sqlaction

import (
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

const onlyReads = "the query tries to write, and may only read; an admin has to correct it"

// failure turns a permanent error into a Failure, and leaves any other as it is.
func (d *Database) failure(err error) error {
	if reason, ok := d.engine.permanent(err); ok {
		return &approvals.Failure{Reason: reason}
	}
	return err
}

// withoutQuoted takes out of message all that lies between its outermost quotes. That
// may be a value from a row that nobody asked to see.
func withoutQuoted(message, quote string) string {
	first, last := strings.Index(message, quote), strings.LastIndex(message, quote)
	if first == last {
		return message
	}
	return message[:first+len(quote)] + "…" + message[last:]
}
