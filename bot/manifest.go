package bot

import (
	"encoding/json"
	"slices"
)

// Features are the parts of a configuration that decide what the Slack app must be
// allowed.
type Features struct {
	// Conversations holds any of channels, private_channels, direct_messages,
	// group_messages and assistant.
	Conversations []string
	Alerts        []string // the channels that triggers listen in
	Command       string   // the slash command, with its slash
	Files         bool     // attached files are read
	Uploads       bool     // an action has returns.to
	Email         bool     // someone is listed by e-mail alone
	Groups        bool     // a user group fills a role
	Labels        bool     // some data is only for its readers
}

// permissions are the scopes and events that one feature needs.
type permissions struct{ scopes, events []string }

var (
	// Cards and refusals may go to direct messages even where nobody can write there,
	// and an uncertain post is looked for in history before it is sent again.
	basePermissions = permissions{
		[]string{"chat:write", "commands", "im:history", "im:write", "reactions:write", "users:read"},
		[]string{"app_home_opened", "app_uninstalled", "tokens_revoked", "user_change"},
	}
	conversationPermissions = map[string]permissions{
		"channels": {
			[]string{"app_mentions:read", "channels:history", "channels:read"},
			[]string{"app_mention", "channel_archive", "channel_deleted", "channel_id_changed", "channel_left", "message.channels"},
		},
		"private_channels": {
			[]string{"app_mentions:read", "groups:history", "groups:read"},
			[]string{"app_mention", "channel_id_changed", "group_archive", "group_deleted", "group_left", "message.groups"},
		},
		"group_messages":  {[]string{"app_mentions:read", "mpim:history", "mpim:read"}, []string{"app_mention", "message.mpim"}},
		"direct_messages": {[]string{"im:read"}, []string{"message.im"}},
		"assistant":       {[]string{"assistant:write", "im:read"}, []string{"agent_session_stopped", "message.im"}},
	}
)

func (f Features) permissions() permissions {
	parts := []permissions{basePermissions}
	for _, kind := range f.Conversations {
		parts = append(parts, conversationPermissions[kind])
	}
	if f.Files {
		parts = append(parts, permissions{scopes: []string{"files:read"}})
	}
	if f.Uploads {
		parts = append(parts, permissions{scopes: []string{"files:write"}})
	}
	if f.Email {
		parts = append(parts, permissions{[]string{"users:read.email"}, []string{"team_join"}})
	}
	if f.Groups {
		parts = append(parts, permissions{[]string{"usergroups:read"}, []string{"subteam_members_changed"}})
	}
	if f.Labels { // an outside agent's channel may be of a kind in which the bot does not converse
		parts = append(parts, permissions{scopes: []string{"groups:read", "im:read", "mpim:read"}})
	}
	var all permissions
	for _, part := range parts {
		all.scopes, all.events = append(all.scopes, part.scopes...), append(all.events, part.events...)
	}
	slices.Sort(all.scopes)
	slices.Sort(all.events)
	return permissions{slices.Compact(all.scopes), slices.Compact(all.events)}
}

type manifest struct {
	Display struct {
		Name        string `json:"name"`
		Description string `json:"description"`
	} `json:"display_information"`
	Features struct {
		Home struct {
			Enabled  bool `json:"home_tab_enabled"`
			Messages bool `json:"messages_tab_enabled"`
			ReadOnly bool `json:"messages_tab_read_only_enabled"`
		} `json:"app_home"`
		Agent struct {
			Description string `json:"agent_description"`
		} `json:"agent_view,omitzero"`
		Bot struct {
			Name   string `json:"display_name"`
			Online bool   `json:"always_online"`
		} `json:"bot_user"`
		Commands []manifestCommand `json:"slash_commands"`
	} `json:"features"`
	OAuth struct {
		Scopes struct {
			Bot []string `json:"bot"`
		} `json:"scopes"`
	} `json:"oauth_config"`
	Settings struct {
		Events struct {
			URL string   `json:"request_url,omitempty"`
			Bot []string `json:"bot_events"`
		} `json:"event_subscriptions"`
		Interactivity struct {
			Enabled bool   `json:"is_enabled"`
			URL     string `json:"request_url,omitempty"`
		} `json:"interactivity"`
		SocketMode bool `json:"socket_mode_enabled"`
		// Rotation stays off: it cannot be undone, and tokens then last twelve hours.
		Rotation bool `json:"token_rotation_enabled"`
	} `json:"settings"`
}

type manifestCommand struct {
	Command     string `json:"command"`
	URL         string `json:"url,omitempty"`
	Description string `json:"description"`
	Hint        string `json:"usage_hint"`
	// Escape has the text arrive as a message's does.
	Escape bool `json:"should_escape"`
}

// Manifest returns, as JSON, a Slack app that is allowed just what f needs. Slack
// delivers to requestURL, or by Socket Mode if that is empty.
func Manifest(f Features, requestURL string) []byte {
	var m manifest
	needs := f.permissions()
	m.Display.Name, m.Display.Description = "Countersign", "An agent proposes, a second person approves."
	m.Features.Bot.Name, m.Features.Bot.Online = "countersign", true
	m.Features.Home.Messages, m.Features.Home.ReadOnly = true, !slices.Contains(needs.events, "message.im")
	m.Features.Home.Enabled = true
	m.Features.Commands = []manifestCommand{{f.Command, requestURL, "List and decide requests", "[show ID | approve ID | deny ID | help]", true}}
	if slices.Contains(f.Conversations, "assistant") {
		m.Features.Agent.Description = m.Display.Description
	}
	m.OAuth.Scopes.Bot = needs.scopes
	m.Settings.Events.URL, m.Settings.Events.Bot = requestURL, needs.events
	m.Settings.Interactivity.URL, m.Settings.Interactivity.Enabled = requestURL, true
	m.Settings.SocketMode = requestURL == ""
	data, _ := json.MarshalIndent(m, "", "  ") // strings and booleans cannot fail
	return append(data, '\n')
}
