package chat

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/session"
)

// The window of entries can cut a turn's start off, and a crash its end.
func TestTheServerHasTheFirstWordAndTheLast(t *testing.T) {
	var r Request
	r.rebuild([]session.Entry{{Kind: session.Replied, Text: "Old."}, {Kind: session.Said, Text: "go"}, {Kind: session.Replied, Text: "Looking."}})
	require.Len(t, r.Messages, 5)
	for _, m := range []Message{r.Messages[0], r.Messages[4]} {
		assert.False(t, m.FromModel)
		assert.Contains(t, m.Text, `{"note":`)
	}
}
