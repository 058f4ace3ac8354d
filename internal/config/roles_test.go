package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStrayNameHoldsNothingAndIsReported(t *testing.T) {
	text := edit(t, "[finance1, finance2]", "[finance1, finnace2]")
	cfg := load(t, t.TempDir(), text, env())
	assert.Equal(t, []string{"finance1"}, cfg.Roles["finance"].People)
	require.Len(t, cfg.Strays, 1)
	assert.Equal(t, lineOf(t, text, "finnace2"), cfg.Strays[0].Line)
	assert.Contains(t, cfg.Strays[0].Message, `did you mean "finance2"?`)

	problems := refuse(t, t.TempDir(), text+"admin: x\n", env())
	require.Len(t, problems, 2, "a load that fails lists it among the rest")
	assert.Contains(t, problems[0].Message, "finnace2")
}
