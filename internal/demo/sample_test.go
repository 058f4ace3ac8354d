package demo

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

func load(t *testing.T, path string) *config.Config {
	cfg, err := config.Load(path, config.Options{Simulated: true, Getenv: func(string) (string, bool) { return "", false }})
	require.NoError(t, err)
	return cfg
}

func TestSampleOnlyAddsToTheReference(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path, err := installSample(dir)
	require.NoError(t, err)
	sample := load(t, path)
	assert.Empty(t, sample.Warnings)
	require.NoError(t, os.WriteFile(path, helpdesk.Config, 0o600))
	reference := load(t, path)

	for i, action := range reference.Actions {
		assert.Equal(t, action.Version(), sample.Actions[i].Version(), action.Name())
	}
	for name, role := range reference.Roles {
		assert.Equal(t, role, sample.Roles[name])
	}
	assert.Equal(t, reference.People, sample.People[:len(reference.People)])
	assert.Equal(t, append(reference.Sessions.Start, "engineers"), sample.Sessions.Start)
	assert.Equal(t, append(reference.Sessions.Join, "engineers"), sample.Sessions.Join)

	workspace, people := populate(sample)
	assert.Equal(t, []slacksim.Bot{{ID: "B0MONITORING", Name: "monitoring"}}, workspace.Bots)
	var channels, accounts []string
	for _, c := range workspace.Channels {
		channels = append(channels, c.ID)
	}
	sim := slacksim.New(workspace)
	t.Cleanup(sim.Close)
	for _, p := range people {
		accounts, channels = append(accounts, p.Account), append(channels, sim.DM(p.Account))
	}
	for _, step := range sampleTour(sample) {
		assert.Contains(t, accounts, step.As)
		assert.Contains(t, append(channels, ""), step.Channel)
	}
	assert.Len(t, sampleTour(reference), len(helpdeskTour), "a kept folder may have no on-call team")
	whole := len(sampleTour(sample))
	sample.Sessions = reference.Sessions
	assert.Len(t, sampleTour(sample), whole-len(grantTour), "or one that cannot ask")

	assert.True(t, hasNoModel(sample))
	sample.Agents[0].Kind = "openai"
	assert.False(t, hasNoModel(sample))
}
