package config_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/config"
)

func TestRetention(t *testing.T) {
	dir := t.TempDir()
	plain := load(t, dir, reference, env())
	assert.Zero(t, plain.Retention)

	text := reference + "\nretention: {transcripts: 2d, requests: forever}\n"
	cfg := load(t, dir, text, env())
	assert.Equal(t, config.Retention{Transcripts: 48 * time.Hour}, cfg.Retention)
	assert.NotEqual(t, plain.Digest, cfg.Digest, "an outdated replica must not go on deleting")
	assert.NoError(t, compileSchema(t).Validate(parse(t, text)))

	for value, want := range map[string]string{"0": "at least 1d", "6m": "m is minutes", "90": "needs a unit", "never": "not a length of time"} {
		assert.ErrorContains(t, refuse(t, dir, reference+"\nretention: {requests: "+value+"}\n", env()), want)
	}
}
