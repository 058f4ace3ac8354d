package slacksim

import (
	"cmp"
	"time"
)

// Config describes a workspace with the bot installed. The zero value works:
// identifiers and credentials default to dummies, which [Sim.Config] reports.
type Config struct {
	TeamID       string
	TeamName     string
	EnterpriseID string // empty outside Enterprise Grid
	AppID        string
	BotID        string
	BotUserID    string
	BotName      string

	BotToken      string
	AppToken      string
	SigningSecret string

	Users    []User // the bot's own user is added
	Channels []Channel
	Groups   []Group
	Bots     []Bot // other apps'

	// Commands are the app's slash commands. The default is /countersign.
	Commands []string

	// Scopes are the bot token's scopes. Nil grants all of them. A missing scope
	// fails the methods and silences the events that need it.
	Scopes []string

	// Now stamps messages and signatures and ages trigger IDs. Deadlines and
	// retries always run on real time.
	Now func() time.Time

	// Retries are the pauses before each retry of an unacknowledged event. Nil
	// means Slack's: at once, a minute, five minutes. Empty means no retries.
	Retries []time.Duration

	// AckTimeout is how long the bot has to acknowledge. The default is 3s.
	AckTimeout time.Duration

	// PingInterval spaces the server's pings on a socket. The default is 10s.
	PingInterval time.Duration

	// PostInterval, if set, answers 429 to a post that follows the last one in
	// its channel more closely than this. Slack's is about a second.
	PostInterval time.Duration

	// Latency is how long each answer of the Web API takes to arrive.
	Latency time.Duration

	// RateLimits answers 429 once a method has had its tier's calls in the last minute.
	RateLimits bool

	// PageSize caps every page, whatever limit was asked for. The default is 15.
	PageSize int

	// NoEcho stops the bot's own posts and updates coming back as events.
	NoEcho bool
}

// User is an account, of this workspace or another.
type User struct {
	ID    string
	Name  string
	Email string

	// TeamID defaults to the workspace's. Another makes the user an outsider,
	// unless EnterpriseID is the workspace's organisation.
	TeamID           string
	EnterpriseID     string
	EnterpriseUserID string

	Guest   bool
	Deleted bool
	Bot     bool
}

// Bot is another app, as it appears in its posts.
type Bot struct {
	ID   string
	Name string
	// UserID is empty for an incoming webhook or a workflow.
	UserID string
}

// Kind is a kind of conversation, spelled as conversations' types argument is.
type Kind string

// The kinds of conversation.
const (
	Public  Kind = "public_channel"
	Private Kind = "private_channel"
	IM      Kind = "im"
	MPIM    Kind = "mpim"
)

// Channel is a conversation.
type Channel struct {
	ID   string
	Name string
	Kind Kind // the default is Public

	// Members lists the people in it. Nil means every user of the workspace,
	// and outsiders too if it is Shared.
	Members []string

	Shared    bool // with another organisation; implied by an outsider in Members
	Archived  bool
	BotAbsent bool // the bot has not been invited
}

// Group is a user group.
type Group struct {
	ID       string
	Handle   string
	Disabled bool
	// Unlisted leaves it out of usergroups.list, as an Enterprise Grid organisation's may be.
	Unlisted bool
	Members  []string
}

func (c Config) withDefaults() Config {
	c.TeamID = cmp.Or(c.TeamID, "T0SIM")
	c.TeamName = cmp.Or(c.TeamName, "Acme")
	c.AppID = cmp.Or(c.AppID, "A0SIM")
	c.BotID = cmp.Or(c.BotID, "B0SIM")
	c.BotUserID = cmp.Or(c.BotUserID, "U0BOT")
	c.BotName = cmp.Or(c.BotName, "countersign")
	c.BotToken = cmp.Or(c.BotToken, "xoxb-dummy")
	c.AppToken = cmp.Or(c.AppToken, "xapp-dummy")
	c.SigningSecret = cmp.Or(c.SigningSecret, "dummy-signing-secret")
	c.AckTimeout = cmp.Or(c.AckTimeout, 3*time.Second)
	c.PingInterval = cmp.Or(c.PingInterval, 10*time.Second)
	c.PageSize = cmp.Or(c.PageSize, 15)
	if c.Commands == nil {
		c.Commands = []string{"/countersign"}
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	if c.Retries == nil {
		c.Retries = []time.Duration{0, time.Minute, 5 * time.Minute}
	}
	return c
}

func (c *Config) isOutsider(u User) bool {
	sameOrganisation := u.EnterpriseID != "" && u.EnterpriseID == c.EnterpriseID
	return u.TeamID != "" && u.TeamID != c.TeamID && !sameOrganisation
}
