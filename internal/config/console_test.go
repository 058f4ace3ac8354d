package config_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const consoleSection = `
console:
  url: https://Countersign.example.com/
  oidc:
    issuer: https://login.example.com/
    client_id: 1234
    client_secret: dummy
people:`

func TestConsoleIsReadWithItsDefaults(t *testing.T) {
	text := edit(t, "\npeople:", consoleSection, "finance: [finance1, finance2]", `finance: ["oidc:Finance Team"]`, "{by: [leads],", "{by: [leads], sign_in: 5m,")
	dir := t.TempDir()
	cfg := load(t, dir, text, env())
	assert.Equal(t, "https://countersign.example.com", cfg.Console.URL)
	assert.Equal(t, "https://login.example.com/", cfg.Console.OIDC.Issuer)
	assert.Equal(t, 12*time.Hour, cfg.Console.Session)
	assert.Equal(t, []string{"Finance Team"}, cfg.Roles["finance"].ProviderGroups)
	require.Len(t, cfg.Warnings, 1, "a group can fill any quorum")
	assert.Contains(t, cfg.Warnings[0].String(), "add an email for support2, lead1")

	for from, to := range map[string]string{"Finance Team": "Other", "login.example": "other.example", "1234": "1234\n    groups_last: 1d", "admins:": "auditors: leads\nadmins:"} {
		assert.NotEqual(t, cfg.Digest, load(t, dir, strings.Replace(text, from, to, 1), env()).Digest, to)
	}
}

func TestConsoleMistakesAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"{by: [leads],", "{by: [leads], sign_in: 5m,", "signing in needs the console"},
		{"leads: [", "leads: [oidc:leads, ", "add a `console` section"},
	} {
		assert.ErrorContains(t, refuse(t, t.TempDir(), edit(t, c[0], c[1]), env()), c[2])
	}
	for _, c := range [][3]string{
		{"https://Countersign", "http://countersign", "use https"},
		{"https://login", "http://login", "use https"},
		{"Countersign.example.com/", "example.com/tools", "only the scheme and the host"},
		{"login.example.com/", "example.com/.well-known/openid-configuration", "give the issuer"},
		{"    client_id: 1234\n", "", "client_id is missing"},
		{"1234", "1234\n    domains: []", "nobody could sign in"},
		{"1234", "1234\n    domains: ['*.example.com']", "is not a domain"},
		{"leads: [", "leads: [{oidc: leads}, ", "no space after the colon"},
		{"leads: [", "leads: ['oidc:', ", "name the group"},
		{"admins:", "auditors: [nobody]\nadmins:", "there is no role"},
	} {
		assert.ErrorContains(t, refuse(t, t.TempDir(), edit(t, "\npeople:", consoleSection, c[0], c[1]), env()), c[2])
	}
}

func TestWhatGoogleCannotDoIsNamed(t *testing.T) {
	google := strings.Replace(consoleSection, "https://login.example.com/", "https://accounts.google.com", 1)
	warnings := func(edits ...string) string {
		cfg := load(t, t.TempDir(), edit(t, append([]string{"\npeople:", google}, edits...)...), env())
		assert.True(t, cfg.Console.OIDC.Google)
		return fmt.Sprint(cfg.Warnings)
	}
	assert.Contains(t, warnings(), "any Google account can sign in")
	assert.NotContains(t, warnings("1234", "1234\n    domains: [example.com]"), "any Google account")
	assert.Contains(t, warnings("leads: [", "leads: [oidc:leads, "), "Google does not say which groups")

	stepUp := edit(t, "\npeople:", google, "{by: [leads],", "{by: [leads], sign_in: 5m,")
	assert.ErrorContains(t, refuse(t, t.TempDir(), stepUp, env()), "Google cannot be made to ask for a fresh sign-in")
	assert.False(t, load(t, t.TempDir(), strings.Replace(stepUp, "accounts.google.com", "accounts.google.com.example.com", 1), env()).Console.OIDC.Google)
}
