package config

import (
	"context"
	"errors"
	"fmt"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/httpaction"
	"github.com/countersign-dev/countersign/internal/backend/mcpaction"
	"github.com/countersign-dev/countersign/internal/backend/sqlaction"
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
}

// A Trial tries a fact or a run against its back end, and changes nothing there.
type Trial struct {
	Key      string // as in actions.refund.run.sql
	Database *sqlaction.Database
	Try      func(context.Context) error
}

// Open makes new back ends for c, and actions that run on them. The caller must close them.
func (c *Config) Open() (*Backends, error) {
	b := newBackends()
	for name, database := range c.Databases {
		db, err := database.open()
		if err != nil {
			return nil, errors.Join(fmt.Errorf("database %s: %w", name, err), b.Close())
		}
		b.Databases[name] = db
	}
	for name, service := range c.Services {
		b.Services[name] = service.open()
	}
	for name, endpoint := range c.MCPServers {
		b.MCPServers[name] = mcpaction.NewServer(endpoint)
	}
	for _, action := range c.Actions {
		compiled, err := action.open(b)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("action %s: %w", action.Name(), err), b.Close())
		}
		b.Actions = append(b.Actions, compiled)
	}
	return b, nil
}

func newBackends() *Backends {
	return &Backends{
		Databases: map[string]*sqlaction.Database{}, Services: map[string]*httpaction.Service{}, MCPServers: map[string]*mcpaction.Server{},
	}
}

// Ledgers returns the databases by their targets.
func (b *Backends) Ledgers() map[string]approvals.Ledger {
	byTarget := map[string]approvals.Ledger{}
	for _, db := range b.Databases {
		byTarget[db.Target()] = db
	}
	return byTarget
}

// Close waits for the calls in flight, then ends the MCP servers and disconnects.
func (b *Backends) Close() error {
	for _, server := range b.MCPServers {
		server.Close()
	}
	var errs []error
	for _, db := range b.Databases {
		errs = append(errs, db.Close())
	}
	return errors.Join(errs...)
}
