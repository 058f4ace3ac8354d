package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

const groupsUnread = "The user groups that say who may work with the agent cannot be read just now. Try again in a minute."

// leads reports whether caller may say who else takes part in t.
func (s *Settings) leads(tx *store.Tx, t *thread, caller identity.Caller) bool {
	return s.Directory.Holds(tx, caller, s.Join) || t.Owner.Is(caller.Person) && s.Directory.Holds(tx, caller, s.Start)
}

// lacksStanding returns why caller may not direct the agent in t, or "" if they may.
func (s *Settings) lacksStanding(tx *store.Tx, t *thread, caller identity.Caller) string {
	starts := s.Directory.Holds(tx, caller, s.Start)
	switch {
	case caller.Person.Name == "":
		return "Your account is not in Countersign's directory. " + s.Directory.Advice(caller.Account)
	case caller.Deactivated:
		return "Your account is deactivated."
	case caller.Service:
		return "A service reaches the agent only through a trigger."
	case t.owned() && !s.Directory.Reads(tx, caller, provenance.Of(tx, t.ID).Labels):
		return "This thread holds labelled data, and you are not among its readers."
	case (!t.owned() || t.unclaimed()) && starts, t.owned() && s.leads(tx, t, caller), starts && slices.Contains(t.Invited, caller.Person.Name):
		return ""
	case starts && !s.Directory.Unread(tx, s.Directory.GroupsOf(s.Join)):
		why := fmt.Sprintf("This session is %s's. Ask them to invite you, or mention me in a new thread.", t.Owner.Name)
		return s.Directory.AddLapseAdvice(tx, why, caller, s.Join)
	case s.Directory.Unread(tx, s.Directory.GroupsOf(slices.Concat(s.Start, s.Join))):
		return groupsUnread
	}
	return s.Directory.AddLapseAdvice(tx, "To work with the agent, you need "+anyRole(s.Start)+".", caller, slices.Concat(s.Start, s.Join))
}

// LacksStanding is [approvals.Config.LacksStanding].
func (s *Service) LacksStanding(tx *store.Tx, threadID string, caller identity.Caller) string {
	t, _ := threads.Get(tx, threadID)
	return s.cfg.Settings().lacksStanding(tx, &t, caller)
}

// lapseNote is a sentence to add when others are told that a person may not start
// sessions. It is "" unless their groups have lapsed or cannot be read.
func (s *Settings) lapseNote(tx *store.Tx, name string) string {
	if s.Directory.Unread(tx, s.Directory.GroupsOf(s.Start)) {
		return " " + groupsUnread
	}
	for _, account := range s.Directory.Accounts(tx, name) {
		lapsed := s.Directory.LapsedRoles(tx, s.Directory.Identify(tx, account))
		if slices.ContainsFunc(lapsed, func(role string) bool { return slices.Contains(s.Start, role) }) {
			return " Their groups have lapsed, so they must sign in to the console again."
		}
	}
	return ""
}

func anyRole(roles []string) string {
	if len(roles) == 0 {
		return "a role that nobody has been given"
	}
	return "the role " + strings.Join(roles, " or ")
}

const onHold = "After a denial, expiry, cancel, undo, question, comment, stop, end, change to the action or request that was set aside, nothing may be proposed until a person speaks again."

// barred returns why the agent may not propose in a turn, or "" if it may. spoke
// is the position of the newest message that the turn has seen.
func (s *Settings) barred(tx *store.Tx, t *thread, requesters []identity.Person, spoke uint64) string {
	if spoke <= t.HeldAt {
		return onHold
	}
	if trigger, found := s.trigger(t.soleTrigger(requesters)); found && trigger.Service == requesters[0].Name {
		return ""
	}
	for _, person := range requesters {
		for _, account := range person.Accounts {
			if s.lacksStanding(tx, t, s.Directory.Identify(tx, account)) == "" {
				return ""
			}
		}
	}
	if s.Directory.Unread(tx, s.Directory.GroupsOf(slices.Concat(s.Start, s.Join))) {
		return groupsUnread
	}
	return "Nobody who directed this session has standing any more, so nothing may be proposed."
}
