package backend

import (
	"errors"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// A Missing error names a value that a text needs and the request does not have.
type Missing string

func (m Missing) Error() string { return string(m) + " has no value" }

// Omitted is true of an argument that was not given. A fact is never omitted: it is there
// to narrow the call, and without it "merge this commit" would become "merge any".
func Omitted(name string, in approvals.Inputs) bool {
	return !strings.HasPrefix(name, "facts.") && in.Get(name) == nil
}

// Omitted is true of a text that is just an argument which was not given.
func (t Text) Omitted(in approvals.Inputs) bool {
	name, only := t.Only()
	return only && Omitted(name, in)
}

// NoSubject reports whether err means that a read is about an earlier fact which is null,
// and so is null too. A mere field that is missing does not count, so that a misspelt one
// cannot pass for a thing that does not exist.
func NoSubject(err error, in approvals.Inputs) bool {
	missing, _ := errors.AsType[Missing](err)
	path, isFact := strings.CutPrefix(string(missing), "facts.")
	fact, _, _ := strings.Cut(path, ".")
	return isFact && in.Get("facts."+fact) == nil
}
