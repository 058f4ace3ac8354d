package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals/token"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestKeysRotateAndRevoke(t *testing.T) {
	t.Parallel()
	api := newStandIn(t, newStripe().ServeHTTP)
	r := stripeExample(t, api.URL, rig.Options{Binary: true, Edits: []string{"once_per:", "# once_per:"}})
	issue := func() string {
		r.Ask(rig.Support1, allowedRefund).Wait(rig.Notice, "Applied")
		return api.next(t, r).header.Get(token.Header)
	}
	verify := func(bot *rig.Bot, approval string) error {
		verifier, err := token.NewVerifier(token.Config{KeysURL: bot.URL + "/.well-known/jwks.json", Audience: api.URL})
		require.NoError(t, err)
		_, err = verifier.Verify(r.Context(), approval)
		return err
	}
	rotate := func(flags ...string) {
		output, code := r.Run(append([]string{"keys", "rotate"}, flags...)...)
		require.Zero(t, code, output)
	}

	first := issue()
	rotate()
	second := issue()
	assert.NoError(t, verify(r.Bot, first))
	assert.NoError(t, verify(r.Bot, second))
	if rig.OnPostgres {
		assert.NoError(t, verify(r.StartReplica(r.ConfigPath), second))
	}
	rotate("--revoke")
	assert.ErrorIs(t, verify(r.Bot, first), token.ErrInvalid)
	assert.ErrorIs(t, verify(r.Bot, second), token.ErrInvalid)
	assert.NoError(t, verify(r.Bot, issue()))
	for _, event := range []string{"keys_created", "keys_rotated", "keys_revoked"} {
		assert.Len(t, r.Audit(event), 1, event)
	}
}

func TestKeysRotateMakesNoStore(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true})
	output, code := r.Run("keys", "rotate", "--revoke")
	assert.Equal(t, 1, code, output)
	_, err := os.Stat(filepath.Join(r.Dir, "data", "countersign.db"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}
