package config

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/moreslices"
)

const groupPrefix = "group:"

var groupID = regexp.MustCompile(`^S[A-Z0-9]{2,31}$`)

func isGroup(member string) bool { return strings.HasPrefix(strings.ToLower(member), groupPrefix) }

func (l *loader) readRoles(n *node) map[string]Role {
	roles := map[string]Role{}
	for _, entry := range n.entries() {
		entry.checkPrintableKey()
		var role Role
		for _, item := range entry.items() {
			l.readMember(item, &role)
		}
		roles[entry.key] = role
	}
	l.roleNames = keysOf(n.children)
	return roles
}

func (l *loader) readMember(n *node, role *Role) {
	if n.kind == mapping && n.has("group") {
		n.fail("write a user group as group:S0123, with no space after the colon")
		return
	}
	if l.readProviderGroup(n, role) {
		return
	}
	member := n.text()
	if isGroup(member) {
		id := strings.TrimSpace(member[len(groupPrefix):])
		if !groupID.MatchString(id) {
			n.fail("%.60q does not name a user group by its ID, which starts with S, as in group:S0123", n.written)
		}
		role.Groups = moreslices.AppendNew(role.Groups, id)
		return
	}
	if name, ok := l.directory.find(member); ok && slices.Contains(l.directory.services(), name) {
		n.fail("%s is a service, which can hold no role; a trigger says what it may propose", name)
	} else if ok {
		role.People = moreslices.AppendNew(role.People, name)
	} else if member != "" && !l.directory.partial {
		stray := n.problem("%s%.100q is not in people; %s", n.label(), n.written, l.directory.advise(member))
		l.cfg.Strays = append(l.cfg.Strays, stray)
	}
}

func (l *loader) readRoleNames(n *node) []string { return n.names("role", l.roleNames) }

// maxHolders is how many people could hold any of roles. Anyone in the directory
// may turn out to be in a group, and with a console so may anyone who signs in.
func (l *loader) maxHolders(roles []string) int {
	holders := map[string]bool{}
	for _, name := range roles {
		role := l.cfg.Roles[name]
		if len(role.ProviderGroups) > 0 || len(role.Groups) > 0 && l.hasConsole {
			return math.MaxInt
		}
		if len(role.Groups) > 0 {
			return len(l.cfg.People)
		}
		for _, person := range role.People {
			holders[person] = true
		}
	}
	return len(holders)
}

func (l *loader) readSessions(n *node) Sessions {
	n.object("start", "join", "idle_end", "requesters", "max_pending", "max_proposals")
	sessions := Sessions{
		Start:   l.readRoleNames(n.get("start")),
		Join:    l.readRoleNames(n.get("join")),
		IdleEnd: n.get("idle_end").duration(day),

		OnlyAskers:   n.get("requesters").name("setting", []string{"everyone", "askers"}) == "askers",
		MaxPending:   n.get("max_pending").count(10, 1000),
		MaxProposals: n.get("max_proposals").count(100, 1_000_000),
	}
	if l.maxHolders(sessions.Start) == 0 {
		n.get("start").warn("nobody can start a session; name a role that has people in it")
	}
	return sessions
}
