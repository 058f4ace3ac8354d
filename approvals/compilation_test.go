package approvals

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADefinitionIsCompiledOnceWhileItIsInUse(t *testing.T) {
	const name = "compiled_once"
	define := func(when string) *Action {
		a, flaws := Compile(Definition{Name: name, Rules: []Rule{{When: when, Approve: []Need{{Roles: []string{"leads"}, Count: 1}}}}, Runner: Handover{}})
		require.Empty(t, flaws)
		return a
	}
	first := define(`channel == "C1"`)
	assert.Same(t, first.compilation, define(`channel == "C1"`).compilation)
	assert.NotEqual(t, first.Version(), define(`channel == "C2"`).Version())

	assert.Eventually(t, func() bool {
		runtime.GC()
		_, kept := compilations.Load(name)
		return !kept
	}, time.Minute, 10*time.Millisecond)
}
