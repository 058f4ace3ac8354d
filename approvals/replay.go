package approvals

import (
	"bufio"
	"context"
	"io"
	"time"

	"github.com/countersign-dev/countersign/approvals/replay"
	"github.com/countersign-dev/countersign/store"
)

// A replay judges the audited proposals again under the next policy, one at a time and in order.
// It supposes that the same things are proposed, and that people decide as they did.
//
//	replay_history.go   what the store hands over
//	replay_log.go       from audit records to proposals
//	replay_judge.go     one proposal, with what the records say in place of the store
//	replay_plan.go      the same for a plan
//	replay_compare.go   how that differs from what was recorded
//	replay_course.go    what it means for later proposals
//	replay_version.go   the definitions that the records were judged under
//	replay_people.go    roles and deciders
//	replay_ledger.go    budgets and once_per
//	replay_grant.go     grants
//	replay_read.go      origins and labels
//	replay_open.go      the requests that are open now
type replayer struct {
	current, next *Policy
	since         time.Time
	found         func(replay.Finding) error
	summary       replay.Summary

	// tx reads a copy of what the server knows of people.
	tx       *store.Tx
	versions map[string]*pastVersion
	people   replayPeople
	ledger   replayLedger
	grants   replayGrants
	reading  replayReading
	// unsettled holds the requests that the log has yet to settle, by ID.
	unsettled map[string]*unsettledRequest
	// plan is one whose steps are still being read.
	plan *pastProposal
}

// Replay is `countersign policy replay`. It reads what [WriteHistory] wrote, and tells found how
// the service's policy would differ from current for each proposal made since that time, and for
// each open request. It calls no back end. The service's store must be an empty one.
func (s *Service) Replay(ctx context.Context, history io.Reader, current *Policy, since time.Time, found func(replay.Finding) error) (replay.Summary, error) {
	current, next := withLastKnownGroups(current), withLastKnownGroups(s.cfg.Policy())
	rp := &replayer{
		current: current, next: next, since: since, found: found, summary: replay.Summary{Unjudged: map[replay.Gap]int{}},
		versions: map[string]*pastVersion{}, ledger: newReplayLedger(), grants: replayGrants{byThread: map[string][]*pastGrant{}},
		reading: newReplayReading(current, next), unsettled: map[string]*unsettledRequest{},
	}
	lines := historyReader{bufio.NewReaderSize(history, historyBuffer)}
	if err := lines.copyPeople(ctx, s.cfg.Store); err != nil {
		return rp.summary, err
	}
	err := s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		rp.tx, rp.people = tx, newReplayPeople(tx, rp.current, rp.next)
		var seq uint64
		return lines.section(func(line []byte) error { seq++; return rp.readRecord(seq, line) })
	})
	if err == nil {
		err = lines.section(func(line []byte) error { return rp.reviewOpen(ctx, s, line) })
	}
	return rp.summary, err
}

// withLastKnownGroups keeps groups from counting as empty because the server has been stopped.
func withLastKnownGroups(p *Policy) *Policy {
	known := *p
	known.Directory = p.Directory.LastKnown()
	return &known
}

func (rp *replayer) report(f replay.Finding) error {
	switch f.Kind {
	case replay.Changed:
		rp.summary.Changed++
		if had, has := f.Was.Verdict == string(VerdictApprove), f.WouldBe.Verdict == string(VerdictApprove); had && !has {
			rp.summary.CardsSaved++
		} else if has && !had {
			rp.summary.CardsAdded++
		}
	case replay.Earlier:
		rp.summary.Earlier++
	case replay.Unjudged:
		rp.summary.Unjudged[f.Gap]++
	case replay.Ended:
		rp.summary.Ended++
	}
	return rp.found(f)
}
