package approvals

import (
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// checkProposer ends a step that was put off until now with no person's approval, if it could not
// be proposed now. Otherwise an agent could leave writes behind for when its access has ended.
func (s *Service) checkProposer(tx *store.Tx, dir *identity.Directory, r *record) {
	switch {
	case !r.in(queued), len(r.Needs) > 0, !r.NotBefore.After(r.Created):
	case r.Token != "" && s.cfg.TokenWorks != nil && !s.cfg.TokenWorks(tx, r.Token):
		s.move(tx, r, approvalLost, "No person approved it, and the token of the agent that proposed it no longer works.")
	case !s.anyRequesterStands(tx, dir, *r):
		s.move(tx, r, approvalLost, "No person approved it, and nobody who asked for it has standing now.")
	}
}

func (s *Service) anyRequesterStands(tx *store.Tx, dir *identity.Directory, r record) bool {
	for _, person := range r.Requesters {
		if s.cfg.LacksStanding == nil || dir.IsService(person.Name) { // a service asks through its trigger
			return true
		}
		for _, account := range dir.Accounts(tx, person.Name) {
			if s.cfg.LacksStanding(tx, r.Thread, dir.Identify(tx, account)) == "" {
				return true
			}
		}
	}
	return false
}
