package config

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// The assistant pane comes last because it is not among the defaults.
var conversationKinds = []string{"channels", "private_channels", "direct_messages", "group_messages", "assistant"}

// Slack's credentials are easily swapped, and Slack's own error does not say so.
var slackTokens = []struct{ prefix, key, what string }{
	{"xoxb-", "bot_token", "a bot token (xoxb-…), which belongs in bot_token"},
	{"xapp-", "app_token", "an app-level token (xapp-…), which belongs in app_token"},
	{"xoxp-", "", "a user token (xoxp-…), which Countersign never uses"},
}

var slackSources = map[string]string{ //nolint:gosec // where to find each secret, not the secrets
	"bot_token":      "the Bot User OAuth Token under OAuth & Permissions",
	"app_token":      "an App-Level Token under Basic Information",
	"signing_secret": "the Signing Secret under Basic Information",
}

func readSlack(n *node) Slack {
	if n.object("api_url", "bot_token", "signing_secret", "app_token", "catch_up", "conversations", "command", "files") && !n.isReplaced() {
		n.need("bot_token", "add `bot_token: ${SLACK_BOT_TOKEN}`")
		n.oneOf("signing_secret", "app_token")
	}
	address, exposed := n.get("api_url").endpoint("https://slack.com/api/")
	if exposed {
		n.get("api_url").fail("use https; plain http would expose the token, and is only for loopback")
	}
	return Slack{
		APIURL:        address + "/",
		BotToken:      readSlackSecret(n.get("bot_token")),
		SigningSecret: readSlackSecret(n.get("signing_secret")),
		AppToken:      readSlackSecret(n.get("app_token")),
		SocketMode:    n.has("app_token"),
		CatchUp:       n.get("catch_up").durationOrZero(time.Hour),
		Conversations: readConversations(n.get("conversations")),
		Command:       readSlashCommand(n.get("command")),
		Files:         n.get("files").boolean(true),
	}
}

var slashCommand = regexp.MustCompile(`^/[a-z0-9_-]{1,31}$`)

func readSlashCommand(n *node) string {
	if !n.given() {
		return "/countersign"
	}
	name := n.text()
	if !slashCommand.MatchString(name) && !n.failed {
		n.fail("%.40q is not a slash command; give a slash and up to 31 lower-case letters, digits, - or _, as in /countersign-staging", n.written)
	}
	return name
}

func readSlackSecret(n *node) Secret {
	secret := n.secret()
	for _, token := range slackTokens {
		if token.key != n.key && strings.HasPrefix(secret.Reveal(), token.prefix) {
			n.fail("this is %s; here, give %s in the Slack app's settings", token.what, slackSources[n.key])
		}
	}
	if strings.ContainsAny(secret.Reveal(), ` "'`) {
		n.fail("the secret has a space or a quote in it; give only the value")
	}
	return secret
}

func readConversations(n *node) []string {
	if !n.given() {
		return slices.Clone(conversationKinds[:len(conversationKinds)-1])
	}
	kinds := n.names("kind of conversation", conversationKinds)
	if len(kinds) == 0 && !n.failed {
		n.fail("the list is empty, so the bot would answer nowhere; choose from %s", strings.Join(conversationKinds, ", "))
	}
	return kinds
}
