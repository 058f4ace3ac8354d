//go:build integration

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestReloadsKeepPostgresConnectionsUntilTheURLChanges(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Postgres: pgtest.Shared(t), Stopped: true})
	r.Edit("${HELPDESK_URL}", "{file: url}")
	rotate := func(name string) { replaceFile(t, r, "url", r.Env["HELPDESK_URL"]+"&application_name="+name) }
	connections := func(name string) string {
		return r.Value("SELECT coalesce(string_agg(pid::text, ' ' ORDER BY pid), '') FROM pg_stat_activity WHERE datname = current_database() AND application_name = '" + name + "'")
	}
	read := func() { r.Ask(rig.Support1, "get_ticket ticket_id=TKT-1").Wait(rig.Agent, "priority") }
	rotate("first")
	r.Start()

	read()
	first := connections("first")
	require.NotEmpty(t, first)
	reloadInEveryWay(r)
	for range 20 {
		r.Bot.App.Reload(r.Context())
		read()
	}
	require.Equal(t, first, connections("first"))

	// A read waits behind this lock while the URL changes.
	locker, err := r.DB.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = locker.Exec("LOCK TABLE tickets")
	require.NoError(t, err)
	waiting := r.Ask(rig.Support1, "get_ticket ticket_id=TKT-1")
	require.Eventually(t, func() bool {
		return r.Value("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == "1"
	}, 45*time.Second, 5*time.Millisecond)
	rotate("second")
	r.Bot.App.Reload(r.Context())
	assert.Equal(t, first, connections("first"), "a call in flight keeps its connection")
	require.NoError(t, locker.Rollback())
	waiting.Wait(rig.Agent, "priority")

	assert.Eventually(t, func() bool { return connections("first") == "" }, 45*time.Second, 5*time.Millisecond)
	read()
	assert.NotEmpty(t, connections("second"))
}
