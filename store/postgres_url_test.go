package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDoubtfulURLsAreRefusedUnquoted(t *testing.T) {
	for _, url := range []string{
		"postgres://user:hunter2@db.invalid:port/db",
		"postgres://user:12/hunter2@db.invalid/db",
		"postgres://user:p@hunter2@db.invalid/db",
		"postgres://user:p?hunter2@db.invalid/db",
		"postgres://user:%zzhunter2@db.invalid/db",
		"postgres://db.invalid/db?password=hunter2&sslmode=maybe",
		"host=db.invalid password=hunter2",
	} {
		_, err := poolConfig(url, false)
		assert.Equal(t, errBadURL, err, url)
	}

	config, err := poolConfig("postgresql://user:p%40ss%2F@db.invalid/db?sslmode=disable&pool_max_conns=3", false)
	require.NoError(t, err)
	assert.Equal(t, "p@ss/", config.ConnConfig.Password)
	assert.EqualValues(t, 3, config.MaxConns)
}
