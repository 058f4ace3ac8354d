package approvals

import (
	"cmp"

	"github.com/countersign-dev/countersign/store"
)

// Check returns the refusal that [Service.Decide] would give now, if any, so that a
// door can offer only what will work. It changes and audits nothing.
func (s *Service) Check(tx *store.Tx, d Decision) Ruling {
	policy := s.cfg.Policy()
	caller := policy.Directory.Identify(tx, d.Account)
	r, missing := find(tx, d.Request)
	refusal := cmp.Or(identify(caller), missing)
	if refusal == "" {
		refusal = admit(tx, policy, caller, r, d)
	}
	if refusal == "" {
		return Ruling{}
	}
	return policy.refuse(refusal, r, d)
}
