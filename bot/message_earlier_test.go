package bot

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/session"
)

func TestALongThreadKeepsOnlyItsFirstAndNewestText(t *testing.T) {
	const count = 1000
	var earlier earlierMessages
	text := strings.Repeat("x", maxEarlierText/2)
	for range count {
		earlier.add(earlierMessage{Quote: session.Quote{Text: text}})
	}
	require.Len(t, earlier.all, count)
	var whole []int
	for i, m := range earlier.all {
		if m.Text == text {
			whole = append(whole, i)
		}
	}
	assert.Equal(t, []int{0, count - 2, count - 1}, whole)
}
