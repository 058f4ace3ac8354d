// Package config turns the YAML file into a checked configuration that never changes.
//
// Loading reads files and the environment, and opens no database or connection. Anything that
// is ambiguous or would be ignored is an error, which gives its file, its line and what to do.
// One load reports every error, and none of them shows a secret. The only mistakes that are
// left to the caller are in [Config.Strays].
//
// A [Config] is plain data, and is never closed. To reach a database, a service or an MCP
// server, call [Config.Open], and close the [Backends] that it returns. At a reload, call
// [Config.OpenAfter], which keeps the back ends that have not changed.
package config

import (
	"time"

	"github.com/countersign-dev/countersign/internal/backend/mcpaction"
	"github.com/countersign-dev/countersign/session"
)

// A Config is a checked configuration with its defaults filled in.
type Config struct {
	// Path is the file's name as it was given to [Load].
	Path string
	// Included names the files that it includes, in the order in which they were read.
	Included []string
	// Unaddressed has the key path of each HTTP call whose address a lenient load did not find.
	Unaddressed []string
	// unshared has the file of each back end that other included files may not use, by its key path.
	unshared map[string]string
	// Inputs has every file that was read.
	Inputs Inputs
	// Written is when the main file, an included file, a folder of those or the people file last changed.
	Written time.Time
	// Digest covers all that bears on decisions and nothing else, so that replicas
	// with the same policy agree on it.
	Digest   string
	Warnings Problems
	// Strays are names in roles that are not in People, and so hold nothing. They do
	// not fail a load: the old file would stay in force, and a leaver's rights with it.
	Strays Problems
	// PeopleApart is whether People come from a file of their own.
	PeopleApart bool

	Listen    string
	API       API
	Store     Store
	Audit     Audit
	Slack     Slack
	Agents    []Agent
	People    []Person
	Roles     map[string]Role
	Admins    []string
	Auditors  []string
	Labels    map[string][]string // the roles that read each
	Console   Console
	Sessions  Sessions
	Retention Retention
	Triggers  []session.Trigger

	Databases  map[string]Database
	Services   map[string]Service
	MCPServers map[string]mcpaction.Endpoint
	Actions    []Action // in file order
	SendTo     []string // every channel that a rule sends cards to
}

// Store says where Countersign keeps its own records. One field is set, or neither
// if the options excused a missing value.
type Store struct {
	Path     string
	Postgres Secret
}

// Slack says how to reach the workspace.
type Slack struct {
	APIURL        string // ends in a slash
	BotToken      Secret
	SigningSecret Secret
	AppToken      Secret
	// SocketMode is whether the file has an app_token, even one whose value is missing.
	SocketMode bool
	// CatchUp is how far back missed messages are fetched; zero is not at all.
	CatchUp       time.Duration
	Conversations []string
	Command       string // the slash command, with its slash
	Files         bool   // read attached files
}

// A Person has accounts, an e-mail address in lower case, or both.
type Person struct {
	Name     string
	Accounts []string
	Email    string
	// Service marks a program, whose Accounts are bot IDs.
	Service bool
}

// A Role lists people by name, Slack user groups by ID, and the identity provider's
// groups as it names them.
type Role struct {
	People         []string
	Groups         []string
	ProviderGroups []string
}

// Sessions says who may start and join sessions, and how far one may go.
type Sessions struct {
	Start   []string
	Join    []string
	IdleEnd time.Duration

	OnlyAskers               bool
	MaxPending, MaxProposals int
}
