package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/sync/singleflight"
)

const callTimeout = 15 * time.Second

// Credentials lead to one installation of the Slack app.
type Credentials struct {
	// APIURL ends with a slash.
	APIURL   string
	BotToken string
	// One of these chooses the way in: signed HTTP, or Socket Mode.
	SigningSecret string
	AppToken      string
}

// A Workspace is the Slack Web API, and who we are there.
type Workspace struct {
	credentials Credentials
	http        *http.Client
	api         *slack.Client
	allowances  allowances
	opening     singleflight.Group // of direct messages
	log         *slog.Logger
	observer    Observer
	working     sync.Map // the turns that are showing an agent status, by location

	team, enterprise string
	app              string // empty if Slack would not say
	self             string // the bot's user ID
	bot              string // its bot ID
	site             string // the workspace's own address
	scopes           string // as Slack lists them; empty if it does not
}

// ErrUnreachable marks a failure that may pass, unlike a token that Slack refuses.
var ErrUnreachable = errors.New("cannot reach Slack")

// Connect asks Slack who the bot token belongs to.
func Connect(ctx context.Context, credentials Credentials, logger *slog.Logger) (*Workspace, error) {
	w := newWorkspace(credentials, logger)
	if err := w.identifySelf(ctx); err != nil {
		return nil, err
	}
	return w, nil
}

func newWorkspace(credentials Credentials, logger *slog.Logger) *Workspace {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 256, 256
	w := &Workspace{credentials: credentials, log: logger, http: &http.Client{
		Transport: transport,
		Timeout:   callTimeout,
		// The token goes to the configured address and nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	w.allowances.enforced = credentials.APIURL == slack.APIURL
	w.api = slack.New(credentials.BotToken,
		slack.OptionAPIURL(credentials.APIURL), slack.OptionAppLevelToken(credentials.AppToken), slack.OptionHTTPClient(tokenClient{w}))
	return w
}

func (w *Workspace) identifySelf(ctx context.Context) error {
	me, err := w.api.AuthTestContext(ctx)
	if badToken(err) {
		return fmt.Errorf("slack.bot_token was refused (%w); copy the Bot User OAuth Token from the app's OAuth & Permissions page", err)
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	w.team, w.enterprise, w.self, w.scopes = me.TeamID, me.EnterpriseID, me.UserID, me.Header.Get("X-OAuth-Scopes")
	w.bot = me.BotID
	w.site = me.URL
	if info, err := w.api.GetBotInfoContext(ctx, slack.GetBotInfoParameters{Bot: me.BotID}); err == nil {
		w.app = info.AppID
	} else {
		w.log.Warn("cannot learn the app's ID, so deliveries are checked by workspace alone", "error", err)
	}
	return nil
}

// Close drops idle connections.
func (w *Workspace) Close() { w.http.CloseIdleConnections() }

// tokenClient sends the token in the header, as Slack recommends; slack-go sends it only
// in the body of a form.
type tokenClient struct{ w *Workspace }

func (b tokenClient) Do(r *http.Request) (*http.Response, error) {
	if r.Header.Get("Authorization") == "" {
		r.Header.Set("Authorization", "Bearer "+b.w.credentials.BotToken)
	}
	return b.w.http.Do(r)
}

// isOurs reports whether a delivery that names this app, team and enterprise is for us.
func (w *Workspace) isOurs(app, team, enterprise string) bool {
	if app != "" && w.app != "" && app != w.app {
		return false
	}
	return team != "" && team == w.team || enterprise != "" && enterprise == w.enterprise
}

// lacksScope reports whether the bot token is known to be without a scope.
func (w *Workspace) lacksScope(scope string) bool {
	return w.scopes != "" && !slices.Contains(strings.Split(strings.ReplaceAll(w.scopes, " ", ""), ","), scope)
}
