package sqlaction

import (
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

const onlyReads = "the query tries to write, and may only read; an admin has to correct it"

// failure turns a permanent error into a Failure, and leaves any other as it is.
func (d *Database) failure(err error) error {
	if reason, ok := d.engine.tooLarge(err); ok {
		return sizeFailure{&approvals.Failure{Reason: reason}, err}
	}
	return d.refusal(err)
}

// refusal is failure for a commit, where only the database's own no proves anything.
func (d *Database) refusal(err error) error {
	if reason, ok := d.engine.permanent(err); ok {
		return &approvals.Failure{Reason: reason}
	}
	return err
}

// A sizeFailure keeps its cause, by which [Database.transact] may try again.
type sizeFailure struct {
	*approvals.Failure
	cause error
}

func (f sizeFailure) Unwrap() []error { return []error{f.Failure, f.cause} }

// withoutQuoted takes out of message all that lies between its outermost quotes. That
// may be a value from a row that nobody asked to see.
func withoutQuoted(message, quote string) string {
	first, last := strings.Index(message, quote), strings.LastIndex(message, quote)
	if first == last {
		return message
	}
	return message[:first+len(quote)] + "…" + message[last:]
}
