package bot

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/identity"
)

func TestViewersAreBoundedAndCostNothingOnceGone(t *testing.T) {
	t.Parallel()
	var v viewers
	now := time.Now()
	for i := range 3 * maxViewers {
		v.open(identity.Account(fmt.Sprint("U", i/2)), "", now)
	}
	list := v.current(now, nil)
	require.Len(t, list, maxViewers)
	assert.Equal(t, []identity.Account{"U74", "U73"}, []identity.Account{list[0].account, list[1].account})

	assert.Empty(t, v.current(now.Add(viewerLife+time.Second), nil))
	assert.NotPanics(t, func() { v.changed(nil) }, "the transaction is not touched")
}
