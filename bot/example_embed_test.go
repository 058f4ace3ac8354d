package bot_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// A whole bot, with an agent and a back end of its own.
func Example() {
	credentials := bot.Credentials{APIURL: "https://slack.com/api/", BotToken: os.Getenv("SLACK_BOT_TOKEN"), AppToken: os.Getenv("SLACK_APP_TOKEN")}
	log.Fatal(serve(context.Background(), credentials, "countersign.db", slog.Default()))
}

// A dispatcher is the agent. It takes each message for the name of a team.
type dispatcher struct{}

func (dispatcher) Respond(ctx context.Context, turn *session.Turn) (string, error) {
	in := turn.Input()
	if in.Kind == session.Said {
		arguments, err := json.Marshal(map[string]string{"team": in.Text})
		if err != nil {
			return "", err
		}
		if in.Result, err = turn.Call(ctx, "page", string(arguments)); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("The page is %s. %s", in.Result.State, in.Result.Reason), nil
}

// A pager is the back end. It keeps no ledger, so its calls are never repeated.
type pager struct{}

func (pager) Describe() string      { return "page a team" }
func (pager) Target() string        { return "pager" }
func (pager) Window() time.Duration { return 0 }

func (pager) Run(ctx context.Context, e approvals.Effect) (json.RawMessage, error) {
	if _, err := e.Check(ctx); err != nil {
		return nil, err
	}
	return json.Marshal(e.Inputs.Get("team")) // the one call goes here
}

func configure() (*approvals.Policy, *session.Settings, error) {
	page, flaws := approvals.Compile(approvals.Definition{
		Name: "page", Runner: pager{}, Card: approvals.CardTemplate{Title: "Page {{.args.team}}", Result: "Paged {{.result}}"},
		Arguments: []approvals.Argument{{Name: "team", Schema: json.RawMessage(`{"enum": ["web", "data"]}`)}},
		Rules:     []approvals.Rule{{Approve: []approvals.Need{{Roles: []string{"leads"}, Count: 1}}}},
	})
	if len(flaws) > 0 {
		return nil, nil, flaws[0]
	}
	people, err := identity.NewDirectory(
		[]identity.Listing{{Name: "lead1", Accounts: []identity.Account{"U0LEAD1"}}, {Name: "lead2", Accounts: []identity.Account{"U0LEAD2"}}},
		map[string]identity.Role{"leads": {People: []string{"lead1", "lead2"}}},
	)
	return &approvals.Policy{Directory: people, Actions: []*approvals.Action{page}, Admins: []string{"leads"}},
		&session.Settings{Directory: people, Start: []string{"leads"}, IdleEnd: time.Hour, Agents: []session.Assignment{{Name: "Dispatcher", Agent: dispatcher{}}}},
		err
}

func serve(ctx context.Context, credentials bot.Credentials, path string, logger *slog.Logger) (err error) {
	policy, settings, err := configure()
	if err != nil {
		return err
	}
	s, err := store.Open(ctx, store.Options{Path: path, Logger: logger})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	workspace, err := bot.Connect(ctx, credentials, logger)
	if err != nil {
		return err
	}
	defer workspace.Close()

	var (
		inbox    *bot.Inbox
		outbox   *bot.Outbox
		sessions *session.Service
	)
	requests := approvals.New(approvals.Config{
		Store: s, Logger: logger, Policy: func() *approvals.Policy { return policy },
		Changed: func(tx *store.Tx, r approvals.Request, event approvals.Event) {
			outbox.RequestChanged(tx, r, event) // first, so that the server's word precedes the agent's
			sessions.RequestChanged(tx, r, event)
			inbox.RequestChanged(tx, r)
		},
		PauseChanged: func(tx *store.Tx, news string) { inbox.PauseChanged(tx, news) },
		Confirm: func(ctx context.Context, voter identity.Account, roles []string) error {
			return inbox.Confirm(ctx, voter, roles)
		},
	})
	outbox = bot.NewOutbox(bot.OutboxConfig{Workspace: workspace, Store: s, Approvals: requests})
	sessions = session.New(session.Config{
		Store: s, Approvals: requests, Door: outbox, Logger: logger, Settings: func() *session.Settings { return settings },
	})
	inbox = bot.NewInbox(bot.InboxConfig{
		Workspace: workspace, Store: s, Approvals: requests, Sessions: sessions, Command: "/countersign",
		Directory: func() *identity.Directory { return policy.Directory },
		Admins:    func() []string { return policy.Admins },
	})

	if err := requests.Review(ctx); err != nil { // the policy may have changed since the last run
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	var work sync.WaitGroup
	defer func() { stop(); work.Wait() }()
	work.Go(func() { s.Run(ctx, 30*time.Second) })
	work.Go(func() { inbox.KeepHomes(ctx) })
	return inbox.RunSocket(ctx)
}
