package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTextThatOnlyLooksTheSameIsWarnedOfAndKept(t *testing.T) {
	for _, c := range []struct{ old, plain, lookalike, warning string }{
		{`priority == "urgent"`, `priority == "très"`, "priority == \"tre\u0300s\"", "when: this has a letter"},
		{"coalesce(:note, note)", "coalesce(:note, 'no note')", "coalesce(:note, 'no\u00a0note')", "exec: this has a no-break space"},
		{"[low, medium,", "[very low, medium,", "[very\u202flow, medium,", "enum: this has a no-break space"},
		{"\nroles:\n", "\nroles:\n  équipe: [lead1]\n", "\nroles:\n  e\u0301quipe: [lead1]\n", "this has a letter"},
	} {
		dir := t.TempDir()
		plain, odd := load(t, dir, edit(t, c.old, c.plain), env()), load(t, dir, edit(t, c.old, c.lookalike), env())
		assert.NotContains(t, plain.Warnings.Error(), "this has a")
		require.ErrorContains(t, odd.Warnings, c.warning)
		assert.NotEqual(t, plain.Digest, odd.Digest)
	}
	prose := edit(t, "Read one ticket.", "Read\u00a0one ticke\u0301t.", "no such ticket.", "no such\u00a0ticket.", "Change the priority of", "Change\u00a0the priority of")
	assert.Empty(t, load(t, t.TempDir(), prose, env()).Warnings)
}
