package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/identity"
)

// A Finding is the result of trying one thing.
type Finding struct {
	Subject, Found string
	// Fix is empty if all is well. With Failed unset it is only advice.
	Fix    string
	Failed bool
}

const (
	fixReach  = "Check slack.api_url, and that this machine may reach it (HTTPS_PROXY is honoured); then try again."
	fixScopes = "Paste what `countersign manifest` prints into the app's App Manifest page, then reinstall the app."
)

// A diagnosis reports as it goes, since Slack's rate limits make a large directory slow.
type diagnosis struct {
	w      *Workspace
	report func(Finding)
}

func (d diagnosis) pass(subject, found string) { d.report(Finding{Subject: subject, Found: found}) }

func (d diagnosis) fail(subject, found, fix string) { d.report(Finding{subject, found, fix, true}) }

// callFailed reports a call that failed for a reason other than its subject.
func (d diagnosis) callFailed(subject string, err error) {
	fix := fixReach
	if hasCode(err, "missing_scope") {
		fix = fixScopes
	}
	d.fail(subject, fmt.Sprintf("the call to Slack failed (%v)", err), fix)
}

// Diagnose tries the tokens, the scopes, people's accounts, the groups and the
// channels, with those that rules send cards to. It changes nothing in Slack, and takes no delivery from a running bot.
func Diagnose(ctx context.Context, credentials Credentials, f Features, people []identity.Listing, groups, sendTo []string, report func(Finding)) {
	d := diagnosis{newWorkspace(credentials, slog.New(slog.DiscardHandler)), report}
	defer d.w.Close()
	connected := d.botToken(ctx)
	d.appToken(ctx)
	if !connected {
		return
	}
	d.scopes(f)
	if f.Labels && !slices.ContainsFunc(f.Conversations, func(kind string) bool { return kind != "channels" }) {
		d.report(Finding{Subject: "labels", Found: "the bot answers only in public channels, where an action with a label is refused", Fix: "Add direct_messages or private_channels to slack.conversations."})
	}
	d.channels(ctx, f)
	for _, channel := range sendTo {
		d.namedChannel(ctx, "send_to", channel)
	}
	for _, channel := range f.Alerts {
		d.namedChannel(ctx, "triggers", channel)
	}
	for _, group := range groups {
		d.group(ctx, group)
	}
	d.people(ctx, people)
}

func (d diagnosis) botToken(ctx context.Context) bool {
	const subject, skipped = "bot token", "; scopes, channels, groups and people were not tried"
	if d.w.credentials.BotToken == "" {
		d.fail(subject, "there is none"+skipped, "Install the app, and set slack.bot_token to the Bot User OAuth Token under OAuth & Permissions.")
		return false
	}
	err := d.w.identifySelf(ctx)
	switch {
	case err == nil:
		d.pass(subject, fmt.Sprintf("the bot is %s in workspace %s", d.w.self, d.w.team))
	case errors.Is(err, ErrUnreachable):
		d.fail(subject, err.Error()+skipped, fixReach)
	default:
		d.fail(subject, "Slack refused it ("+errorCode(err)+")"+skipped, "Copy the Bot User OAuth Token under OAuth & Permissions into slack.bot_token.")
	}
	return err == nil
}

var appOfToken = regexp.MustCompile(`^xapp-\d+-(A[A-Z0-9]+)-`)

// appToken asks for a socket's address and does not dial it.
func (d diagnosis) appToken(ctx context.Context) {
	const subject, fix = "app token", "Under this app's Basic Information, make an App-Level Token with the scope connections:write for slack.app_token."
	token := d.w.credentials.AppToken
	if token == "" {
		return
	}
	_, err := d.w.socketURL(ctx)
	switch app := appOfToken.FindStringSubmatch(token); {
	case badToken(err), permanent(err):
		d.fail(subject, "Slack refused it ("+errorCode(err)+")", fix)
	case err != nil:
		d.callFailed(subject, err)
	case app != nil && d.w.app != "" && app[1] != d.w.app:
		d.fail(subject, "it belongs to another app than the bot token does", fix)
	default:
		d.pass(subject, "Slack offers a Socket Mode connection")
	}
}

func (d diagnosis) scopes(f Features) {
	needed := f.permissions().scopes
	missing := slices.DeleteFunc(slices.Clone(needed), func(scope string) bool { return !d.w.lacksScope(scope) })
	switch {
	case d.w.scopes == "":
		d.report(Finding{Subject: "scopes", Found: "Slack did not list them", Fix: "Check that OAuth & Permissions has " + strings.Join(needed, ", ") + "."})
	case len(missing) > 0:
		d.fail("scopes", "the app lacks "+strings.Join(missing, ", "), fixScopes)
	default:
		d.pass("scopes", fmt.Sprintf("the app has the %d that it needs", len(needed)))
	}
}

var channelTypes = map[string]string{"channels": "public_channel", "private_channels": "private_channel"}

func (d diagnosis) channels(ctx context.Context, f Features) {
	var names []string
	wanted := false
	for _, kind := range f.Conversations {
		if channelTypes[kind] == "" {
			continue
		}
		wanted = true
		channels, err := d.w.conversations(ctx, channelTypes[kind])
		if err != nil {
			d.callFailed("channels", err)
			return
		}
		for _, channel := range channels {
			names = append(names, "#"+channel.Name)
		}
	}
	const mostShown = 5
	switch {
	case len(names) > mostShown:
		d.pass("channels", fmt.Sprintf("the bot is in %s and %d more", strings.Join(names[:mostShown], ", "), len(names)-mostShown))
	case len(names) > 0:
		d.pass("channels", "the bot is in "+strings.Join(names, ", "))
	case wanted:
		d.fail("channels", "the bot is not in any channel", "Type `/invite @countersign` in a channel, or leave channels out of slack.conversations.")
	}
}

// namedChannel tries a channel that the configuration gives under key, and where cards will go.
func (d diagnosis) namedChannel(ctx context.Context, key, channel string) {
	invite := "Type `/invite @countersign` there, or correct the ID under " + key + "."
	subject := key + " " + channel
	switch info, err := d.w.channelInfo(ctx, channel, ordinary); {
	case hasCode(err, "channel_not_found"):
		d.fail(subject, "there is no such channel, or it is private and the bot is not in it", invite)
	case err != nil:
		d.callFailed(subject, err)
	case info.IsArchived:
		d.fail(subject, "#"+info.Name+" is archived", "Unarchive it, or take it out of "+key+".")
	case !info.IsMember:
		d.fail(subject, "the bot is not in #"+info.Name, invite)
	case info.IsExtShared:
		d.report(Finding{Subject: subject, Found: "#" + info.Name + " is shared with another organisation", Fix: "Check that its members may read the cards that go there."})
	default:
		d.pass(subject, "the bot is in #"+info.Name)
	}
}
