package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestVersionAndCompletions(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true})
	for want, args := range map[string][]string{
		`^countersign \S+ \(go\S+, \w+/\w+\)\n$`: {"version"},
		`^countersign \S+ \(go`:                  {"--version"},
		`^#compdef countersign`:                  {"completion", "zsh"},
		`^verify\t`:                              {"__complete", "audit", "ver"},
		`^yaml\nyml\n`:                           {"__complete", "serve", "--config", ""},
		`NoFileComp`:                             {"__complete", "serve", ""},
	} {
		output, code := r.Run(args...)
		assert.Zero(t, code, args)
		assert.Regexp(t, want, output)
	}
}
