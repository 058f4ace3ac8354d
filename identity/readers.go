package identity

import (
	"maps"
	"slices"

	"github.com/countersign-dev/countersign/store"
)

// WithReaders returns the directory with the roles that may read each label's data.
func (d *Directory) WithReaders(byLabel map[string][]string) *Directory {
	with := *d
	with.readers = maps.Clone(byLabel)
	return &with
}

// Reads reports whether caller is a reader of every one of labels. Nobody reads a label that
// is no longer defined.
func (d *Directory) Reads(tx *store.Tx, caller Caller, labels []string) bool {
	return !slices.ContainsFunc(labels, func(label string) bool { return !d.Holds(tx, caller, d.readers[label]) })
}

// ReaderGroups lists the groups that fill a role which reads any label.
func (d *Directory) ReaderGroups() []string {
	return d.GroupsOf(d.ReaderRoles(slices.Collect(maps.Keys(d.readers))))
}

// ReaderRoles returns the roles that read any of labels.
func (d *Directory) ReaderRoles(labels []string) (roles []string) {
	for _, label := range labels {
		roles = append(roles, d.readers[label]...)
	}
	return slices.Compact(slices.Sorted(slices.Values(roles)))
}
