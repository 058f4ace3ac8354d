package bot_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// The example imports nothing internal, so this shows that the public names are enough.
func TestTheExampleBotWorks(t *testing.T) {
	sim := slacksim.New(slacksim.Config{
		Users:    []slacksim.User{{ID: "U0LEAD1", Name: "lead1"}, {ID: "U0LEAD2", Name: "lead2"}},
		Channels: []slacksim.Channel{{ID: "CHELP", Name: "help"}},
	})
	defer sim.Close()
	api, err := sim.Listen()
	require.NoError(t, err)
	credentials := bot.Credentials{APIURL: api, BotToken: sim.Config().BotToken, AppToken: sim.Config().AppToken}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	path, served := filepath.Join(t.TempDir(), "store.db"), make(chan error)
	go func() { served <- serve(ctx, credentials, path, slog.New(slog.DiscardHandler)) }()
	defer func() { stop(); assert.NoError(t, <-served) }()
	require.NoError(t, sim.WaitForSocket(ctx))

	root, err := sim.Say(ctx, slacksim.Post{User: "U0LEAD1", Channel: "CHELP", Text: "<@" + sim.Config().BotUserID + "> web"})
	require.NoError(t, err)
	wait := func(kind, text string) slacksim.Message {
		m, err := sim.Wait(ctx, root.Channel, root.TS, rig.Is(kind, text))
		require.NoError(t, err, text)
		return m
	}
	require.NoError(t, sim.Click(ctx, "U0LEAD2", wait(rig.Card, "Page web"), "Approve"))
	assert.Regexp(t, `(?s)Applied.*Approved by lead2.*Paged .?web`, wait(rig.Card, "Paged").PlainText())
	wait(rig.Agent, "The page is applied.")

	require.NoError(t, sim.Command(ctx, "U0LEAD1", "CHELP", "/countersign link"))
	_, err = sim.WaitEphemeral(ctx, "U0LEAD1", func(m slacksim.Message) bool { return strings.Contains(m.PlainText(), "not set up here") })
	require.NoError(t, err, "an inbox without a LinkPage still answers")
}
