package app

import (
	"errors"
	"log/slog"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/door/console"
	"github.com/countersign-dev/countersign/session"
)

// A snapshot is one configuration, in the form that each package takes it. It owns the
// back ends and the agents.
type snapshot struct {
	config   *config.Config
	backends *config.Backends
	policy   approvals.Policy
	settings session.Settings
}

func newSnapshot(cfg *config.Config, logger *slog.Logger) (*snapshot, error) {
	directory, err := cfg.Directory()
	if err != nil {
		return nil, err
	}
	backends, err := cfg.Open()
	if err != nil {
		return nil, err
	}
	return &snapshot{
		config: cfg, backends: backends,
		policy: approvals.Policy{
			Directory: directory, Actions: backends.Actions, Admins: cfg.Admins, SignInPage: console.RequestPage(cfg.Console), Ledgers: backends.Ledgers(),
			MaxPending: cfg.Sessions.MaxPending, MaxProposals: cfg.Sessions.MaxProposals, Digest: cfg.Digest,
		},
		settings: session.Settings{
			Directory: directory, Start: cfg.Sessions.Start, Join: cfg.Sessions.Join, IdleEnd: cfg.Sessions.IdleEnd,
			OnlyAskers: cfg.Sessions.OnlyAskers, Triggers: cfg.Triggers, Agents: assignments(cfg.Agents, logger),
		},
	}, nil
}

// close ends the agents first, as they may be using the back ends.
func (s *snapshot) close() error {
	return errors.Join(closeAgents(s.settings.Agents), s.backends.Close())
}

// Features returns what cfg asks of the Slack app.
func Features(cfg *config.Config) bot.Features {
	f := bot.Features{Conversations: cfg.Slack.Conversations, Command: cfg.Slack.Command, Files: cfg.Slack.Files}
	f.Email = slices.ContainsFunc(cfg.People, func(p config.Person) bool { return len(p.Accounts) == 0 })
	for _, role := range cfg.Roles {
		f.Groups = f.Groups || len(role.Groups) > 0
	}
	for _, trigger := range cfg.Triggers {
		if !slices.Contains(f.Alerts, trigger.Channel) {
			f.Alerts = append(f.Alerts, trigger.Channel)
		}
	}
	return f
}
