package approvals

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// voteIsFresh is how long a vote itself shows that its account is in use.
const voteIsFresh = time.Minute

var errVotersUnconfirmed = errors.New("an approver's account cannot be confirmed")

const votersUnconfirmed = "The accounts of its approvers cannot be confirmed just now. The server keeps trying, and will say what happened."

// confirmVoters comes before the second check, which trusts the directory: news that an
// account was closed, or left a group, may never have arrived.
func (s *Service) confirmVoters(ctx context.Context, r record) error {
	for _, vote := range r.Votes {
		if s.cfg.Vet == nil || s.cfg.Store.Now().Sub(vote.Time) < voteIsFresh {
			continue
		}
		if err := s.cfg.Vet(ctx, vote.Account); err != nil {
			return fmt.Errorf("%w: %w", errVotersUnconfirmed, err)
		}
	}
	return nil
}
