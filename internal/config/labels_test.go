package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// withLabel gives set_priority these keys, in a file that has the label salaries.
func withLabel(t *testing.T, keys string) string {
	return edit(t, priorityDescription, priorityDescription+"    "+keys+"\n", "\nactions:", "\nlabels:\n  salaries: {readers: [finance]}\nactions:")
}

func TestOnlyAnActionWithTheNewKeysChangesItsVersion(t *testing.T) {
	dir := t.TempDir()
	before := load(t, dir, reference, env()).Actions
	for _, keys := range []string{"label: salaries", "accepts: [salaries]", "returns: {trusted: all}", "returns: {trusted: [a.b]}", "returns: {to: thread}"} {
		cfg := load(t, dir, withLabel(t, keys), env())
		for i, action := range before {
			assert.Equal(t, action.Name() != "set_priority", action.Version() == cfg.Actions[i].Version(), keys)
		}
	}
}
