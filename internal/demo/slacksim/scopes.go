package slacksim

import (
	"slices"
	"strings"
)

// allScopes is what a token reports when Config.Scopes is nil.
var allScopes = []string{
	"app_mentions:read", "assistant:write", "channels:history", "channels:read", "chat:write", "commands",
	"files:read", "files:write", "groups:history", "groups:read", "im:history", "im:read", "im:write",
	"mpim:history", "mpim:read", "mpim:write", "reactions:write", "usergroups:read",
	"users:read", "users:read.email",
}

// kindNames holds the other spellings that Slack has for each kind.
var kindNames = map[Kind]struct{ scope, event string }{
	Public:  {"channels", "channel"},
	Private: {"groups", "group"},
	IM:      {"im", "im"},
	MPIM:    {"mpim", "mpim"},
}

func (k Kind) scope(access string) string { return kindNames[k].scope + ":" + access }

func (s *Sim) granted(scope string) bool {
	return s.cfg.Scopes == nil || slices.Contains(s.cfg.Scopes, scope)
}

func (s *Sim) need(scope string) error {
	if scope == "" || s.granted(scope) {
		return nil
	}
	return &apiError{code: "missing_scope", needed: scope}
}

func scopeList(scopes []string) string {
	if scopes == nil {
		scopes = allScopes
	}
	return strings.Join(scopes, ",")
}
