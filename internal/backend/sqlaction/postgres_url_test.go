package sqlaction

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPostgresTarget(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://app:dummy@127.0.0.1:5432/shop":                              "postgres://127.0.0.1:5432/shop",
		"postgresql://app:rotated@127.0.0.1:5432/shop?sslmode=disable":          "postgres://127.0.0.1:5432/shop",
		"host=127.0.0.1 port=5432 user=app password=dummy dbname=shop":          "postgres://127.0.0.1:5432/shop",
		"postgres://app@[::1]:1,127.0.0.1:2/shop?password=dummy":                "postgres://[::1]:1,127.0.0.1:2/shop",
		"postgres://app@127.0.0.1:5432/shop?search_path=eu":                     "postgres://127.0.0.1:5432/shop?search_path=eu",
		"postgres://app@127.0.0.1:5432/shop?options=-c%20search_path%3Deu%20-e": "postgres://127.0.0.1:5432/shop?search_path=eu",
	} {
		db, err := Postgres(url)
		require.NoError(t, err, url)
		assert.Equal(t, want, db.Target())
		require.NoError(t, db.Close())
	}
}

func TestBadPostgresURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{
		"",
		"postgres://app:dummy%zz@127.0.0.1/shop",
		"postgres://app:1/dummy@127.0.0.1/shop",
		"postgres://app:dummy@127.0.0.1:port/shop",
		"postgres://app:dummy@127.0.0.1/shop?sslmode=verify-full&sslrootcert=/no/such/file",
		"mysql://app:dummy@127.0.0.1/shop",
	} {
		_, err := Postgres(url)
		require.Error(t, err, url)
		assert.NotContains(t, err.Error(), "dummy")
	}
}
