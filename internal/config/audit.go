package config

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
)

// Audit says how checkpoints of the log are signed.
type Audit struct {
	// OwnKey is whether the file has a signing_key, even one whose value is missing.
	OwnKey     bool
	SigningKey Secret
}

func readAudit(n *node) Audit {
	n.object("signing_key")
	if !n.has("signing_key") {
		return Audit{}
	}
	key := n.get("signing_key")
	audit := Audit{OwnKey: true, SigningKey: key.secret()}
	if _, err := audit.Seed(); err != nil && audit.SigningKey != "" {
		key.fail("expected 32 random bytes in base64; `openssl rand -base64 32` makes them")
	}
	return audit
}

// Seed returns the private key, or nil if the store's own is to be used.
func (a Audit) Seed() ([]byte, error) {
	if !a.OwnKey {
		return nil, nil
	}
	seed, err := base64.StdEncoding.DecodeString(a.SigningKey.Reveal())
	if err != nil || len(seed) != ed25519.SeedSize {
		return nil, errors.New("audit.signing_key has no value here; set its variable or make its file readable")
	}
	return seed, nil
}
