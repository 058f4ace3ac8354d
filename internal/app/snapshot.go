package app

import (
	"io"
	"log/slog"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/door/console"
	"github.com/countersign-dev/countersign/session"
)

// A snapshot is one configuration, in the form that each package takes it. Its back ends
// and agents pass to the next snapshot unless they have changed.
type snapshot struct {
	config   *config.Config
	backends *config.Backends
	agents   []*agent
	// These are apart, so that a long turn keeps only its settings in memory.
	policy   *approvals.Policy
	settings *session.Settings
}

// newSnapshot shares with old, which may be nil, all that has not changed.
func newSnapshot(cfg *config.Config, old *snapshot, logger *slog.Logger) (_ *snapshot, err error) {
	if old == nil {
		old = &snapshot{}
	}
	var directory *identity.Directory
	if old.config != nil && cfg.SameDirectory(old.config) {
		directory = old.policy.Directory
	} else if directory, err = cfg.Directory(); err != nil {
		return nil, err
	}
	backends, err := cfg.OpenAfter(old.backends)
	if err != nil {
		return nil, err
	}
	agents, assignments := assign(cfg.Agents, old.agents, logger)
	return &snapshot{
		config: cfg, backends: backends, agents: agents,
		policy: &approvals.Policy{
			Directory: directory, Actions: backends.Actions, Admins: cfg.Admins, SignInPage: console.RequestPage(cfg.Console), Ledgers: backends.Ledgers(),
			MaxPending: cfg.Sessions.MaxPending, MaxProposals: cfg.Sessions.MaxProposals, Digest: cfg.Digest,
		},
		settings: &session.Settings{
			Directory: directory, Start: cfg.Sessions.Start, Join: cfg.Sessions.Join, IdleEnd: cfg.Sessions.IdleEnd,
			OnlyAskers: cfg.Sessions.OnlyAskers, Triggers: cfg.Triggers, Agents: assignments, Admins: cfg.Admins,
		},
	}, nil
}

// parts are what a snapshot has to close.
type parts struct {
	agents   []*agent
	backends *config.Backends
}

func (s *snapshot) parts() parts { return parts{s.agents, s.backends} }

func (s *snapshot) partsNotIn(next *snapshot) parts {
	kept := func(a *agent) bool { return slices.Contains(next.agents, a) }
	return parts{slices.DeleteFunc(slices.Clone(s.agents), kept), s.backends.Without(next.backends)}
}

// close cuts off no call and no turn, and no part waits for another's.
func (p parts) close() error {
	var closing errgroup.Group
	for _, a := range p.agents {
		if closer, ok := a.Agent.(io.Closer); ok {
			closing.Go(closer.Close)
		}
	}
	closing.Go(p.backends.Close)
	return closing.Wait()
}

// fixed is the part of a configuration that a reload leaves alone.
type fixed struct {
	Listen string
	Store  config.Store
	Slack  config.Slack
}

func fixedOf(cfg *config.Config) fixed { return fixed{cfg.Listen, cfg.Store, cfg.Slack} }

// Features returns what cfg asks of the Slack app.
func Features(cfg *config.Config) bot.Features {
	f := bot.Features{Conversations: cfg.Slack.Conversations, Command: cfg.Slack.Command, Files: cfg.Slack.Files}
	f.Uploads = slices.ContainsFunc(cfg.Actions, config.Action.SendsResult)
	f.Email = slices.ContainsFunc(cfg.People, func(p config.Person) bool { return len(p.Accounts) == 0 })
	f.Labels = len(cfg.Labels) > 0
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
