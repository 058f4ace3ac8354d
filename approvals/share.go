package approvals

import (
	"cmp"

	"github.com/countersign-dev/countersign/store"
)

// A sharedRunner says which back end it runs on, and how many runs that takes at once. Reads
// name theirs too, which [Runner.Target] does not.
type sharedRunner interface {
	BackEnd() (name string, atOnce int)
}

// share is the part of the executions that r waits in. Each back end has one for its
// writes and one for its reads, so that a back end that hangs holds up no other, and
// no number of reads holds up a write.
func (s *Service) share(r record) store.Share {
	share := store.Share{Name: cmp.Or(r.Target, r.Action), Limit: executionsAtOnce}
	if action := s.cfg.Policy().action(r.Action); action != nil {
		if runner, ok := action.def.Runner.(sharedRunner); ok {
			share.Name, share.Limit = runner.BackEnd()
		}
	}
	if !r.writes() {
		share.Name = "reads of " + share.Name
	}
	if len(r.Requesters) > 0 {
		share.Person = r.Requesters[0].Name
	}
	return share
}
