package config

import (
	"context"
	"fmt"
	"maps"
	"reflect"

	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/httpaction"
	"github.com/countersign-dev/countersign/internal/backend/mcpaction"
	"github.com/countersign-dev/countersign/internal/backend/sqlaction"
	"github.com/countersign-dev/countersign/internal/process"
)

// Backends owns the live parts of one configuration: its database pools, its services'
// tokens and its MCP servers. Each connects or starts on first use.
type Backends struct {
	Databases  map[string]*sqlaction.Database
	Services   map[string]*httpaction.Service
	MCPServers map[string]*mcpaction.Server

	// Actions run on the back ends above. They are in file order.
	Actions []*approvals.Action
	// Trials try each SQL fact and run.
	Trials []Trial
	// Programs look for each command and MCP tool, and run none.
	Programs []Trial

	config *Config
	// installed has the program of each MCP server.
	installed map[string]process.Version
}

// A Trial tries a fact or a run against its back end, and changes nothing there.
type Trial struct {
	Key      string // as in actions.refund.run.sql
	Database *sqlaction.Database
	Try      func(context.Context) error
}

// Open makes new back ends for c, and actions that run on them. The caller must close them.
func (c *Config) Open() (*Backends, error) { return c.OpenAfter(nil) }

// OpenAfter is [Config.Open], but shares each back end of old that has not changed. It
// neither starts nor closes anything. To finish with old, close [Backends.Without].
func (c *Config) OpenAfter(old *Backends) (_ *Backends, err error) {
	if old == nil {
		old = &Backends{config: &Config{}}
	}
	b, was := newBackends(), old.config
	b.config = c
	for name, database := range c.Databases {
		db := old.Databases[name]
		if db == nil || database != was.Databases[name] || db.Outdated() {
			if db, err = database.open(); err != nil {
				return nil, fmt.Errorf("database %s: %w", name, err)
			}
		}
		b.Databases[name] = db
	}
	for name, service := range c.Services {
		b.Services[name] = service.open()
		if kept := old.Services[name]; kept != nil && reflect.DeepEqual(service.credential, was.Services[name].credential) {
			b.Services[name].Credential = kept.Credential
		}
	}
	for name, endpoint := range c.MCPServers {
		server := old.MCPServers[name]
		b.installed[name] = process.VersionOf(endpoint.Command)
		if server == nil || !reflect.DeepEqual(endpoint, was.MCPServers[name]) || b.installed[name] != old.installed[name] {
			server = mcpaction.NewServer(endpoint)
		}
		b.MCPServers[name] = server
	}
	for _, action := range c.Actions {
		compiled, err := action.open(b)
		if err != nil {
			return nil, fmt.Errorf("action %s: %w", action.Name(), err)
		}
		b.Actions = append(b.Actions, compiled)
	}
	return b, nil
}

func newBackends() *Backends {
	return &Backends{
		Databases: map[string]*sqlaction.Database{}, Services: map[string]*httpaction.Service{}, MCPServers: map[string]*mcpaction.Server{},
		installed: map[string]process.Version{},
	}
}

// Without returns the databases and MCP servers of b that next does not share, and nothing
// else of b's configuration.
func (b *Backends) Without(next *Backends) *Backends {
	return &Backends{Databases: notIn(b.Databases, next.Databases), MCPServers: notIn(b.MCPServers, next.MCPServers)}
}

func notIn[T comparable](all, kept map[string]T) map[string]T {
	rest := maps.Clone(all)
	maps.DeleteFunc(rest, func(name string, part T) bool { return kept[name] == part })
	return rest
}

// Ledgers returns the databases by their targets.
func (b *Backends) Ledgers() map[string]approvals.Ledger {
	byTarget := map[string]approvals.Ledger{}
	for _, db := range b.Databases {
		byTarget[db.Target()] = db
	}
	return byTarget
}

// Close ends each MCP server and disconnects each database, as soon as its own calls have ended.
func (b *Backends) Close() error {
	var closing errgroup.Group
	for _, server := range b.MCPServers {
		closing.Go(func() error { server.Close(); return nil })
	}
	for _, db := range b.Databases {
		closing.Go(db.Close)
	}
	return closing.Wait()
}
