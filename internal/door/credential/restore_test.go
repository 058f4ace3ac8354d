package credential_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/store"
)

func TestNoTokenSurvivesARestore(t *testing.T) {
	d := newDesk(t)
	issued, err := d.personal("UA")
	require.NoError(t, err)
	revoked, err := credential.Restore(t.Context(), d.store)
	require.NoError(t, err)
	assert.Equal(t, 1, revoked)
	assert.ErrorIs(t, d.store.View(t.Context(), func(tx *store.Tx) error {
		_, err := credential.Authenticate(tx, d.dir, issued.Secret)
		return err
	}), credential.ErrRevoked)
}
