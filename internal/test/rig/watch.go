package rig

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

// pollEvery spaces the looks at a route, which has no event to wait for.
const pollEvery = 10 * time.Millisecond

// Get fetches one of the bot's routes.
func (b *Bot) Get(path string) (status int, body string) {
	b.rig.t.Helper()
	request, err := http.NewRequestWithContext(b.rig.Context(), http.MethodGet, b.URL+path, nil)
	require.NoError(b.rig.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(b.rig.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(b.rig.t, err)
	return response.StatusCode, string(data)
}

// Metric returns the value of a series that must exist, named as /metrics writes it.
func (b *Bot) Metric(series string) float64 {
	b.rig.t.Helper()
	_, page := b.Get("/metrics")
	_, rest, found := strings.Cut(page, "\n"+series+" ")
	require.True(b.rig.t, found, "there is no %s", series)
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	require.NoError(b.rig.t, err)
	return value
}

// WaitMetric returns the value of a series once that is at least least.
func (b *Bot) WaitMetric(series string, least float64) float64 {
	b.rig.t.Helper()
	for ctx := b.rig.Context(); ; time.Sleep(pollEvery) {
		if value := b.Metric(series); value >= least {
			return value
		}
		require.NoError(b.rig.t, ctx.Err(), "%s never reached %v", series, least)
	}
}

// Wait returns how a bot that has been told to stop ended.
func (b *Bot) Wait() error {
	<-b.exited
	return b.err
}
