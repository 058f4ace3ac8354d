// Package rig sets the real bot up for tests and benchmarks: the helpdesk in a
// temporary folder, the Slack stand-in on loopback, and the bot either in process or
// as the built binary.
//
// With the build tag "postgres", every rig keeps both its store and the helpdesk in
// PostgreSQL.
package rig

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // registers the driver
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/clocktest"
	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/pgtest"
)

// The helpdesk's accounts, one that it does not know, and a public channel.
const (
	Support1 = "U0SUPPORT1"
	Support2 = "U0SUPPORT2"
	Lead1    = "U0LEAD1"
	Lead1Alt = "U0LEAD1ALT"
	Lead2    = "U0LEAD2"
	Finance1 = "U0FINANCE1"
	Finance2 = "U0FINANCE2"
	Stranger = "U0STRANGER"

	Channel = "C0HELPDESK"
)

// patience bounds each wait. Only a failing test ever uses it up.
const patience = 45 * time.Second

// Options vary a rig. The zero value runs the reference configuration, unchanged,
// in process, over signed HTTP.
type Options struct {
	// Binary runs the built program. The test package's TestMain must call [Main].
	Binary bool
	Socket bool
	// Model makes the agent an openai one that talks to it.
	Model *Model
	// Edits are pairs of old and new text in the configuration.
	Edits []string
	// Workspace adjusts the stand-in before it starts.
	Workspace func(*slacksim.Config)
	// Postgres holds the store and the helpdesk, whatever the build tags say.
	Postgres *pgtest.Server
	// AroundCommit injects store faults into a bot in process.
	AroundCommit func(commit func() error) error
	// AroundSQL does the same to the transactions of its databases.
	AroundSQL func(call func() error) error
	// Drain is how long a bot in process lets its running jobs finish when it is stopped.
	Drain time.Duration
	// Loaded is told of each reading of the configuration by a bot in process. A failed one is nil.
	Loaded func(*config.Config)
	// Stopped leaves starting the bot to the test.
	Stopped bool
}

// A Rig is one workspace, one helpdesk and the bot between them.
type Rig struct {
	Sim *slacksim.Sim
	// Clock is the time of a bot in process.
	Clock *clocktest.Clock
	// Bot is the one that Start started last.
	Bot *Bot
	// DB is the helpdesk's database, as an outside program has it.
	DB         *sql.DB
	Dir        string
	ConfigPath string
	// Env is all of the bot's environment.
	Env map[string]string
	// Root is [config.Options.Root], for a bot in process.
	Root string
	// Program, if set, is run in place of the built program.
	Program string

	t    testing.TB
	opts Options
	// adjust changes each configuration that a bot in process loads.
	adjust func(*config.Config)
}

// New sets up a rig that lasts as long as t. At the end it fails t if Slack would
// have rejected a call as malformed, if any message unfurled, or if
// anything but a card mentioned anyone.
func New(t testing.TB, opts Options) *Rig {
	t.Helper()
	r := &Rig{t: t, opts: opts, Clock: &clocktest.Clock{}, Dir: t.TempDir()}
	var err error
	r.ConfigPath, err = helpdesk.Install(r.Dir)
	require.NoError(t, err)
	r.startSlack()
	r.openHelpdesk()
	if opts.Socket {
		r.Edit("signing_secret: ${SLACK_SIGNING_SECRET}", "app_token: ${SLACK_APP_TOKEN}")
	}
	if opts.Model != nil {
		r.Edit("kind: commands", fmt.Sprintf("kind: openai\n  model: scripted\n  base_url: %s\n  api_key: %s", opts.Model.URL, ModelKey))
	}
	r.Edit(opts.Edits...)
	if !opts.Stopped {
		r.Start()
	}
	return r
}

func (r *Rig) startSlack() {
	// Slack's three seconds would make every test one of speed.
	workspace := slacksim.Config{Channels: []slacksim.Channel{{ID: Channel, Name: "helpdesk"}}, AckTimeout: patience / 2}
	for _, id := range []string{Support1, Support2, Lead1, Lead1Alt, Lead2, Finance1, Finance2, Stranger} {
		workspace.Users = append(workspace.Users, slacksim.User{ID: id, Name: strings.ToLower(id[2:])})
	}
	if r.opts.Workspace != nil {
		r.opts.Workspace(&workspace)
	}
	r.Sim = slacksim.New(workspace)
	apiURL, err := r.Sim.Listen()
	require.NoError(r.t, err)
	r.t.Cleanup(func() {
		r.Sim.Close()
		r.checkSlack()
	})
	cfg := r.Sim.Config()
	r.Env = map[string]string{
		"LISTEN": "127.0.0.1:0", "SLACK_API_URL": apiURL,
		"SLACK_BOT_TOKEN": cfg.BotToken, "SLACK_SIGNING_SECRET": cfg.SigningSecret, "SLACK_APP_TOKEN": cfg.AppToken,
	}
}

func (r *Rig) checkSlack() {
	for _, rejected := range r.Sim.Rejected() {
		r.t.Errorf("Slack would reject a call: %+v", rejected)
	}
	for _, channel := range r.Sim.Channels() {
		for _, root := range r.Sim.History(channel.ID) {
			for _, m := range r.Sim.Thread(channel.ID, root.TS) {
				// A card whose request has moved further down has become a notice.
				wasCard := m.Metadata.EventType == Card || strings.Contains(m.PlainText(), "has moved further down")
				mentionsMany := slices.ContainsFunc(m.Pings, func(id string) bool { return !strings.HasPrefix(id, "U") && !strings.HasPrefix(id, "W") })
				if len(m.Unfurls) > 0 || mentionsMany || len(m.Pings) > 0 && !wasCard {
					r.t.Errorf("a message pings %v and unfurls %v: %s", m.Pings, m.Unfurls, m)
				}
			}
		}
	}
}

func (r *Rig) openHelpdesk() {
	server := r.opts.Postgres
	if server == nil && OnPostgres {
		server = pgtest.Shared(r.t)
	}
	var err error
	if server == nil {
		r.DB, err = sql.Open("sqlite", filepath.Join(r.Dir, "helpdesk.db")+"?_pragma=busy_timeout(10000)")
	} else {
		r.Env["STORE_URL"], r.Env["HELPDESK_URL"] = server.NewDatabase(r.t), server.NewDatabase(r.t)
		r.Edit("path: data/countersign.db", "postgres: ${STORE_URL}", "sqlite: helpdesk.db", "postgres: ${HELPDESK_URL}")
		r.DB, err = sql.Open("pgx", r.Env["HELPDESK_URL"])
	}
	require.NoError(r.t, err)
	r.t.Cleanup(func() { require.NoError(r.t, r.DB.Close()) })
	if server != nil {
		r.Exec(helpdesk.SQL)
	}
}

// Edit replaces pairs of old and new text in the configuration file.
func (r *Rig) Edit(pairs ...string) {
	r.t.Helper()
	if len(pairs) == 0 {
		return
	}
	data, err := os.ReadFile(r.ConfigPath)
	require.NoError(r.t, err)
	text := string(data)
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(r.t, text, pairs[i])
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	require.NoError(r.t, os.WriteFile(r.ConfigPath, []byte(text), 0o600))
	// The kernel's own stamp is coarse. It could date a revert to before the change that it
	// undoes, and a store in PostgreSQL would then take it for a leftover.
	require.NoError(r.t, os.Chtimes(r.ConfigPath, time.Time{}, time.Now()))
}

// Context ends when a wait has gone on too long.
func (r *Rig) Context() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	r.t.Cleanup(cancel)
	return ctx
}

// Exec changes the helpdesk behind the bot's back.
func (r *Rig) Exec(statement string) {
	r.t.Helper()
	_, err := r.DB.ExecContext(r.Context(), statement)
	require.NoError(r.t, err)
}

// Value reads one value from the helpdesk, as text.
func (r *Rig) Value(query string) string {
	r.t.Helper()
	var value sql.NullString
	require.NoError(r.t, r.DB.QueryRowContext(r.Context(), query).Scan(&value))
	return value.String
}

// Priority reads a ticket's priority.
func (r *Rig) Priority(ticket string) string {
	r.t.Helper()
	return r.Value("SELECT priority FROM tickets WHERE id = '" + ticket + "'")
}
