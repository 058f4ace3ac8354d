package approvals

import (
	"context"

	"github.com/countersign-dev/countersign/store"
)

var announcements = store.Queue[announcement]("approvals.announce")

// An announcement is a call of [Config.Changed] that had no server to hear it.
type announcement struct {
	Request  string `json:"request"`
	Revision int    `json:"revision"`
	Event    Event  `json:"event"`
}

func announceLater(tx *store.Tx, r Request, event Event) {
	announcements.At(tx, tx.Now(), announcement{r.ID, r.Revision, event})
}

func (s *Service) announce(ctx context.Context, job *store.Job, a announcement) error {
	r, err := s.load(ctx, a.Request)
	if err != nil {
		return err
	}
	return s.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) {
		if r.Revision == a.Revision { // or else people have heard something newer
			s.cfg.Changed(tx, r.withSteps(tx).view(), a.Event)
		}
		job.Finish(tx)
	})
}
