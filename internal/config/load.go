package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/countersign-dev/countersign/internal/backend/mcpaction"
)

// Options adapt loading to commands that do not need everything.
type Options struct {
	// Getenv reads the environment. Nil means [os.LookupEnv].
	Getenv func(string) (string, bool)
	// Lenient makes an unset variable or unreadable file in a secret a warning.
	// The secret is then empty.
	Lenient bool
	// Importing passes over an empty included file. A shell has just emptied the one that an
	// import is to fill.
	Importing bool
	// Simulated excuses missing values in listen, store and slack, which the caller
	// is going to replace.
	Simulated bool
	// Root is where tests keep another machine's SQLite databases. Each is opened below
	// it, and has the policy version that it had there.
	Root string
}

// A loader is one reading of a configuration. A reader that finds a problem
// records it and carries on with a zero value; Load then returns no Config.
type loader struct {
	opts     Options
	path     string // of the main file, absolute
	dir      string // its folder
	cfg      Config
	problems Problems
	// offline are back ends that never connect. They check statements and calls, and give
	// the policy versions.
	offline *Backends

	directory directory
	// Names count as defined even if their definition is wrong, so that one mistake
	// is not reported again at each use.
	roleNames     []string
	databaseNames []string
	hasConsole    bool
	services      map[string]service
}

// Load reads the file at path, and those that it includes. Its error is a [LoadError], which
// wraps [Problems] if the file can be read but is wrong.
func Load(path string, opts Options) (*Config, error) {
	if opts.Getenv == nil {
		opts.Getenv = os.LookupEnv
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	l := &loader{opts: opts, path: absolute, dir: filepath.Dir(absolute), cfg: Config{Path: path}, offline: newBackends()}
	data, written, err := l.readFile(absolute)
	if err != nil {
		return nil, &LoadError{fmt.Errorf("cannot read %s: %w", path, err), l.cfg.Inputs}
	}
	l.cfg.Written = written
	if root := l.parseYAML(path, data); root != nil {
		l.readRoot(root)
	}
	if len(l.problems) > 0 {
		return nil, &LoadError{append(l.problems, l.cfg.Strays...).sorted(path), l.cfg.Inputs}
	}
	cfg := l.cfg
	cfg.Warnings = cfg.Warnings.sorted(path)
	cfg.Digest = cfg.digest()
	return &cfg, nil
}

var rootKeys = []string{"version", "include", "listen", "api", "store", "audit", "slack", "agent", "agents", "people", "roles", "admins", "auditors", "labels", "console", "sessions", "retention", "databases", "mcp_servers", "services", "actions", "triggers"}

// readRoot reads each section after those that it refers to.
func (l *loader) readRoot(root *node) {
	if !root.object(rootKeys...) {
		return
	}
	if !l.opts.Simulated && isForIncluding(root) {
		root.fail("this looks like an included file, because it has no `slack` or `people`; give a main file whose `include` names it")
		return
	}
	checkVersion(root.need("version", "add `version: 1`"))
	included := l.readIncludes(root)
	listen, store, slack := root.get("listen"), root.get("store"), root.get("slack")
	for _, section := range []*node{listen, store, slack} {
		section.replaced = l.opts.Simulated
	}
	l.cfg.Listen = readListen(listen)
	l.cfg.API = readAPI(root.get("api"))
	l.cfg.Store = l.readStore(store)
	l.cfg.Audit = readAudit(root.get("audit"))
	l.cfg.Slack = readSlack(slack)
	l.cfg.Agents = readAgents(root, l.cfg.Slack.Files)
	l.cfg.People = l.readPeople(root.get("people"))
	l.cfg.Console = l.readConsole(root.get("console"))
	l.cfg.Roles = l.readRoles(root.get("roles"))
	l.cfg.Admins = l.readRoleNames(root.get("admins"))
	l.cfg.Auditors = l.readAuditors(root.get("auditors"))
	l.cfg.Labels = l.readLabels(root.get("labels"))
	l.cfg.Sessions = l.readSessions(root.get("sessions"))
	l.cfg.Retention = readRetention(root.get("retention"))
	l.cfg.Databases = l.readDatabases(root.get("databases"), store.has("postgres") && !store.replaced)
	l.cfg.Services = l.readServices(root.get("services"))
	l.cfg.MCPServers = l.readMCPServers(root.get("mcp_servers"))
	for name, endpoint := range l.cfg.MCPServers {
		l.offline.MCPServers[name] = mcpaction.NewServer(endpoint)
	}
	l.cfg.Actions = l.readActions(root.get("actions"))
	l.cfg.Triggers = l.readTriggers(root.get("triggers"), keysOf(root.get("actions").entries()))
	checkReferences(root, included)
	l.cfg.unshared = unsharedBackends(included)
}

func checkVersion(n *node) {
	if cmp.Or(n.text(), "1") != "1" {
		n.fail("this release reads only `version: 1`")
	}
}
