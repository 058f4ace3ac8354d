package identity

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/store"
)

// Labels takes a name, an e-mail address or an account. It returns that label, and every
// other under which the same human may be on record. Someone who joined by a link had their
// address for a name, so this also finds them from before they were listed.
//
// Like [Directory.Kin], it follows ties that give no right. Use it to search, never to let someone in.
func (d *Directory) Labels(tx *store.Tx, label string) []string {
	labels := []string{label}
	if len(label) > maxEmail*4 {
		return labels
	}
	start := Person{Name: d.Find(tx, label)}
	switch {
	case start.Name != "":
	case d.IsService(label):
		start.Name = label
	case strings.Contains(label, "@"):
		start.Name = foldEmail(label)
	default:
		start.Accounts = []Account{Account(label)}
	}
	labels = append(labels, start.Name)
	for _, node := range d.ties(tx, start) {
		if strings.Contains(node, "@") {
			labels = append(labels, node, d.byLabel[node])
		} else {
			labels = append(labels, node, d.Identify(tx, Account(node)).Person.Name)
		}
	}
	slices.Sort(labels)
	return slices.DeleteFunc(slices.Compact(labels), func(l string) bool { return l == "" })
}
