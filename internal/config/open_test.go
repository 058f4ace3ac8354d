package config_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

func TestEachOpeningHasItsOwnPools(t *testing.T) {
	dir := t.TempDir()
	cfg := load(t, dir, string(config.Starter), env())
	write(t, dir, config.StarterDatabase, "")
	assert.Equal(t, filepath.Join(dir, config.StarterDatabase), cfg.Databases["notes"].SQLite)

	first, err := cfg.Open()
	require.NoError(t, err)
	second := open(t, cfg)
	require.NoError(t, first.Close())
	assert.NotSame(t, first.Databases["notes"], second.Databases["notes"])
	assert.NoError(t, second.Databases["notes"].Ping(t.Context()))
	assert.ErrorContains(t, second.Trials[0].Try(t.Context()), "no such table")
}

func TestOpenedActionsHaveTheVersionsThatWereLoaded(t *testing.T) {
	for _, cfg := range []*config.Config{
		load(t, t.TempDir(), reference, env()),
		load(t, t.TempDir(), withHTTP, httpEnv()),
		load(t, t.TempDir(), withSection(t, withTools), env("DEPLOY_KEY=dummy")),
	} {
		first, second := open(t, cfg), open(t, cfg)
		require.Len(t, second.Actions, len(cfg.Actions))
		for i, action := range cfg.Actions {
			assert.Equal(t, action.Version(), second.Actions[i].Version(), action.Name())
		}
		for name, service := range first.Services {
			if service.Credential != nil {
				assert.NotSame(t, service.Credential, second.Services[name].Credential, "tokens are not shared")
			}
		}
	}
}

func TestAPoolIsKeptUntilAFileThatItsDriverReadsChanges(t *testing.T) {
	dir := t.TempDir()
	web := httptest.NewTLSServer(nil)
	web.Close()
	passwords := write(t, dir, "passwords", "*:*:*:*:dummy-first\n")
	roots := write(t, dir, "roots.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})))
	cfg := load(t, dir, edit(t, "sqlite: helpdesk.db", "postgres: postgres://u@127.0.0.1:1/x?sslmode=verify-full&passfile="+passwords+"&sslrootcert="+roots), env())
	last := open(t, cfg)
	replaced := func() bool {
		next, err := cfg.OpenAfter(last)
		require.NoError(t, err)
		defer func() { last = next }()
		return len(last.Without(next).Databases) == 1
	}
	assert.False(t, replaced())
	write(t, dir, "passwords", "*:*:*:*:dummy-second\n")
	assert.True(t, replaced())
	assert.False(t, replaced())

	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	other, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	require.NoError(t, err)
	write(t, dir, "roots.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: other})))
	assert.True(t, replaced())
}
