package mutants

// A mutant is the code with one check taken out.
type mutant struct {
	guarantee     string
	file          string
	check, broken string
	// The test that must notice, and its package.
	pkg, test string
}

var mutants = []mutant{
	{"G1", "session/receive.go", "return found || t.forgot(message)", "return found && false", "session", "TestADuplicateCommitsNothing"},
	{"G1", "bot/interactions_once.go", "Digest); !seen {", "Digest); !seen || true {", "bot", "TestAReplayedClickCountsOnce"},
	{"G1", "session/receive.go", "if refusedBriefly(tx, a.Address, a.ID) {", "if false {", "bot", "TestPastTheRateStandingAndANoCountAtOnce"},
	{"G1", "session/schedule.go", " && !slices.ContainsFunc(st.Done, latest.Equal)", "", "bot", "TestAScheduleFiresOnceWhateverTheClockDoes"},
	{"G1", "session/schedule_thread.go", "t.Channel, f.ID, f.notice(", "t.Channel, s.cfg.Store.NewID(), f.notice(", "bot", "TestAScheduleFiresOnceThroughAFaultInEachCommit"},

	{"G2", "session/receive.go", `a.caller); why != "" {`, `a.caller); why == "never" {`, "session", "TestOnlyThoseWithStandingReachTheAgent"},
	{"G2", "session/standing.go", "if spoke <= t.HeldAt {", "if false {", "session", "TestTheAgentMayNotProposeAgainUntilSomeoneSpeaks"},

	{"G3", "bot/transport_http.go", "err == nil && verifier.Ensure() == nil", "err == nil", "internal/test/e2e", "TestBadDeliveriesChangeNothing"},
	{"G3", "bot/events.go", "case !e.isFor(r.w):", "case false:", "internal/test/e2e", "TestBadDeliveriesChangeNothing"},
	{"G3", "identity/profile.go", `name != "" && p.Member &&`, `name != "" &&`, "identity", "TestWhatPinsNothing"},

	{"G4", "approvals/choices.go", "case slices.ContainsFunc(r.requesterAliases(tx, dir), caller.Person.Is):", "case false:", "approvals", "TestDecideRefuses"},
	{"G4", "approvals/choices.go", "case allowed.admits(tx, dir, caller):", "case true:", "approvals", "TestDecideRefuses"},
	{"G4", "approvals/quorum.go", "if seated[i] == nil || fill(seated[i], asked) {", "if true {", "approvals", "TestSeveralRolesMustAgreeAndNobodyCountsTwice"},
	{"G4", "approvals/grant.go", "source.grantVotes()); enough {", "source.grantVotes()); enough || true {", "approvals", "TestAGrantDoesNotCover"},
	{"G4", "approvals/follow_up.go", "if !r.requestedBy(person) {", "if false {", "approvals", "TestAnUndoIsOfferedOnceAndInTime"},
	{"G4", "approvals/follow_up.go", `, r.FollowUp != "" && !r.isPlan():`, ":", "approvals", "TestAnUndoIsOfferedOnceAndInTime"},

	{"G5", "approvals/choices.go", "case !r.Delivered && !d.Shown:", "case false:", "approvals", "TestApprovalWaitsForDelivery"},
	{"G5", "bot/interactions.go", "d.Shown = i.Message.User", "d.Shown = true || i.Message.User", "bot", "TestAButtonVouchesOnlyForItsOwnCard"},
	{"G5", "approvals/edits.go", "len(parts) > 0 {", "len(parts) < 0 {", "approvals", "TestDecideRefuses"},
	{"G5", "approvals/choices.go", `d.GrantScope != "" &&`, "false &&", "bot", "TestACardFromBeforeAnEditGivesNoOtherGrantThanItShows"},
	{"G5", "approvals/internal/card/template_fill.go", "if in.title && (", "if false && (", "approvals", "TestStoredTextStaysOutOfTheTitle"},
	{"G5", "approvals/suggest.go", "bytes.Equal(r.Facts, denied.Facts) && ", "", "approvals", "TestASuggestionIsAnApprovalOnlyOfWhatItsDeciderSaw"},
	{"G5", "approvals/suggest.go", " && denied.Suggestion.Shown", "", "approvals", "TestASuggestionIsAnApprovalOnlyWithItsSignInAndItsCard"},
	{"G5", "approvals/schedule.go", "now = later(now, step.NotBefore); ", "", "approvals", "TestWhatWaitsForItsTimeCanStillBeStopped"},

	{"G6", "render/agent.go", `label := name + ", in its own words"`, "label := name", "render", "FuzzAgent"},
	{"G6", "render/message.go", "Text: defuse(text)", "Text: text", "render", "TestSlackAcceptsEverythingAndNotifiesNobody"},

	{"G7", "bot/transport.go", `rejection{http.StatusServiceUnavailable, "the delivery could not be stored"}`, "nil", "bot", "TestSlashCommandIsAcknowledgedOnlyOnceStored"},
	{"G7", "approvals/move.go", "Pending\n		r.setTimer(tx)\n", "Pending\n", "approvals", "TestARequestExpiresWhenItsRuleSays"},

	{"G8", "session/lifecycle.go", "Predecessor: t.Session, ", "", "session", "TestAReply90DaysLateContinuesTheSession"},

	{"G9", "approvals/internal/policy/judge.go", `Match{Denial: "No rule allows this."}`, "Match{Place: 1}", "approvals", "TestPolicyDeniesUnlessARuleSaysOtherwise"},
	{"G9", "approvals/internal/policy/judge.go", "matches || err != nil {", "matches {", "approvals", "TestABrokenRuleDoesNotFallThroughToTheNext"},
	{"G9", "approvals/second_check.go", `case v.Deny != "":`, "case false:", "approvals", "TestTheWriteChecksAgain"},
	{"G9", "approvals/second_check.go", "case len(result.changes) > 0:", "case false:", "approvals", "TestTheWriteChecksAgain"},
	{"G9", "approvals/second_check.go", "result.counted, enough = r.countVotes(tx, dir, r.Votes)", "result.counted, enough = r.Votes, true", "approvals", "TestTheWriteChecksAgain"},
	{"G9", "approvals/second_check.go", "age < voteIsFresh):", "true):", "bot", "TestTheWriteFindsAVoterWhoLeftUnheard"},
	{"G9", "approvals/begin.go", "if action.Version() != a.action.Version() {", "if false {", "approvals", "TestTheSecondCheckUsesThePolicyInForceThen"},
	{"G9", "approvals/schedule.go", "return found && !opens.After(t)", "return found || opens.After(t)", "approvals", "TestAStepCannotReachAWindowsRuleOutsideThatWindow"},
	{"G9", "approvals/plan_wait.go", "case !s.anyRequesterStands(tx, dir, *r):", "case false:", "internal/door/api", "TestAPlanThatNobodyApprovedRunsLaterOnlyIfItCouldBeProposedThen"},

	{"G10", "approvals/execute.go", "return a.service.keepAnswer(r, o, err)", "return err", "approvals", "TestAnAnswerIsKeptWhenAnotherReplicaHasGivenUp"},
	{"G10", "approvals/execute.go", "a.request.ID); applied {", "a.request.ID); applied && false {", "approvals", "TestAWriteWhoseRecordWasLostIsReportedAsApplied"},
	{"G10", "approvals/execute.go", "if r.in(running) && !r.Remote {", "if r.in(running) && !r.Remote && !a.job.SetAside() {", "approvals", "TestAWriteThatIsSetAsideGoesByItsLedger"},
	{"G10", "approvals/remote.go", "return window > 0 && a.service.cfg.Store.Now().Sub(r.Started) < window &&", "return window >= 0 &&", "approvals", "TestShutdownInMidCall"},
	{"G10", "approvals/submit_limits.go", "r.reservation().Slot); taken {", "r.reservation().Slot); taken && false {", "approvals", "TestOncePerIsGivenBackOnlyIfNothingWasApplied"},

	{"G11", "approvals/submit.go", "r.Reason, nil\n			audit(tx, entry)\n", "r.Reason, nil\n", "approvals", "TestTooFewApproversRefuseTheProposal"},
	{"G11", "approvals/decide.go", "event.DecisionRefused, refusal\n		audit(tx, entry)\n", "event.DecisionRefused, refusal\n", "approvals", "TestDecideRefuses"},
	{"G11", "approvals/move.go", "	audit(tx, entry)\n	s.sendResult(tx, r)", "	s.sendResult(tx, r)", "internal/test/e2e", "TestApprovalSurvivesSIGKILL"},

	{"G12", "approvals/choices.go", "case d.Choice.Approves():", "case d.Choice != Cancel:", "approvals", "TestAnApproverMayStillDeny"},
	{"G12", "approvals/decide.go", "if rule.currentPolicy {", "if true {", "approvals", "TestANoNeedsNoCurrentDefinition"},
	{"G12", "approvals/choices.go", "return p.Directory.LastKnown()", "return p.Directory", "approvals", "TestANoGoesByTheLastKnownRoles"},
	{"G12", "approvals/decide_prepare.go", "if err != nil || answered {", "if err != nil || answered && false {", "bot", "TestANoCountsWhileGroupsCannotBeRead"},
	{"G12", "approvals/decide.go", "r.keepNo(tx, d)", "", "approvals", "TestANoFromUnknownRolesHoldsTheRequestBack"},
	{"G12", "approvals/choices.go", "{choice: Cancel, in: stoppable,", "{choice: Cancel, in: []phase{waiting},", "approvals", "TestAQueuedRequestCanBeStopped"},
	{"G12", "approvals/begin.go", "		a.markRunning(tx, r)\n", "		requests.Put(tx, *r)\n", "approvals", "TestANoThatComesAfterTheWriteBeganIsToldSo"},
	{"G12", "approvals/begin.go", "err = s.cfg.Store.View(ctx, a.request.mayBegin)", "", "approvals", "TestAPauseDuringTheCommitThatBeginsAWriteStopsIt"},
	{"G12", "approvals/hold.go", "case !StopLane().Idle(tx):", "case false:", "approvals", "TestNoWriteBeginsAheadOfANoThatWasPutOff"},
	{"G12", "bot/transport.go", "if t.isNo {", "if false {", "bot", "TestANoThatIsPutOffStillStopsTheWrite"},
	{"G12", "approvals/terms.go", "if !v.needsApproval() {", "if false {", "approvals", "TestARuleThatNowAllowsDoesNotReplaceALostApprover"},
	{"G12", "approvals/kept_no.go", " || refusal == AlreadySettled && r.in(running))", ")", "approvals", "TestANoDuringAWriteCountsIfNothingGetsWritten"},
	{"G12", "approvals/pause.go", "sent.Before(list.LastSent[o.Action]):", "false:", "bot", "TestAResumeThatWasPutOffDoesNotUndoALaterPause"},
	{"G12", "session/report.go", "if r.ActionChanged || ", "if ", "bot", "TestAnEditNeverLetsTheAgentPayWithoutAPerson"},
	{"G12", "approvals/hold.go", "r.leadsTransaction() && slices", "false && slices", "approvals", "TestAPauseOnAnyStepHoldsItsTransaction"},
	{"G12", "approvals/plan_decide.go", "step.keepNo(tx, no)", "", "approvals", "TestANoToAnyStepStopsItsTransactionUntilTheWrite"},

	{"G13", "approvals/plan_submit.go", "if len(reasons) > 0 {", "if len(accepted) == 0 {", "approvals", "TestABadPlanIsRefusedWholeAndHoldsNothing"},
	{"G13", "approvals/plan_propose.go", "case a.def.Alone && steps > 1:", "case false:", "approvals", "TestABadPlanIsRefusedWholeAndHoldsNothing"},
	{"G13", "approvals/plan_propose.go", " || !slices.Contains(offered, name):", ":", "approvals", "TestAPlanCannotUseAnActionThatItsAgentLacks"},
	{"G13", "approvals/submit_limits.go", "step.OnceKey == r.OnceKey }); i >= 0 {", "false }); i >= 0 {", "approvals", "TestABadPlanIsRefusedWholeAndHoldsNothing"},
	{"G13", "approvals/budget.go", "c.spentBy(earlier)", "0", "approvals", "TestAPlanIsJudgedAsItsStepsWouldBeSingly"},
	{"G13", "approvals/plan_submit.go", "step.Borrows = len(gated) > 0 && !step.gated()", "step.Borrows = false", "approvals", "TestAllowedStepsWaitOnlyIfAnotherNeedsPeople"},
	{"G13", "approvals/submit.go", "!r.isStep() && r.findGrant(", "r.findGrant(", "approvals", "TestAPlanNeitherOffersNorUsesAGrant"},
	{"G13", "approvals/plan_item.go", "needsPeople := slices.ContainsFunc(rest, inPhase(waiting))", "needsPeople := false", "approvals", "TestAMixedItemBeginsOnlyOnceEachStepIsApproved"},
	{"G13", "approvals/plan_item.go", "return step.State != Applied })", "return isUnfinished(step) })", "approvals", "TestAMixedItemRunsInOrderAndStopsAtItsFirstFailure"},
	{"G13", "approvals/plan_item.go", "!step.State.Settled() || step.in(unknown)", "!step.State.Settled()", "approvals", "TestAnUnknownStepHoldsTheRestOfItsItem"},
	{"G13", "approvals/plan_item.go", "case model.State == Applied:", "case false:", "approvals", "TestATransactionThatLostItsRecordGoesByTheLedger"},
	{"G13", "approvals/plan_transaction.go", "step.action, step.shown, step.now)", "step.action, step.now, step.now)", "approvals", "TestATransactionIsAppliedWholeOrNotAtAll"},
	{"G13", "approvals/plan_transaction_write.go", `} else if result.stop != "" {`, "} else if false {", "approvals", "TestAStepThatIsRefusedAtItsWriteRollsItsItemBack"},
	{"G13", "approvals/plan_status.go", "case applied == len(r.steps):", "case applied > 0:", "approvals", "TestItemsThatAreLeftOutDoNotRun"},

	{"G14", "internal/provenance/trace.go", "return s.Origin == Typed && slices.Contains(t.requesters, s.Name)", "return s.Origin == Typed", "internal/provenance", "TestWhatARequesterDidNotWriteIsUntrusted"},
	{"G14", "internal/provenance/trace.go", "return standsWhole(part, value, spellings)", "return strings.Contains(part, value)", "internal/provenance", "TestOnlyAWholeValueCountsAsTyped"},
	{"G14", "internal/provenance/thread.go", "Untrusted: true, Incomplete: true, ", "", "internal/provenance", "TestWhatTheServerMayHaveMissedIsUntrusted"},
	{"G14", "session/receive.go", "a.Text, a.Unseen)", "a.Text, nil)", "internal/test/e2e/hostile", "TestEveryWayInIsUntrustedAndNamedOnTheCard"},
	{"G14", "session/quotes.go", "th.noteQuotes(tx, e.Quotes)", "", "internal/test/e2e/hostile", "TestEveryWayInIsUntrustedAndNamedOnTheCard"},
	{"G14", "session/origins.go", "Unwatched && (", "Unwatched && false && (", "internal/test/e2e/acp", "TestAPlanOfItsOwnMarksWhatNobodyTyped"},
	{"G14", "approvals/origins_note.go", " && !echoes[fold(value)]", " && echoes != nil", "internal/test/e2e/hostile", "TestNoValueThatOnlyAnAttackerWroteIsEvidence"},
	{"G14", "approvals/origins.go", `isText && found.Source != "" {`, `isText && found.Origin.IsEvidence() || found.Source != "" {`, "internal/test/e2e/hostile", "TestNoValueThatOnlyAnAttackerWroteIsEvidence"},
	{"G14", "approvals/submit.go", "provenance.AddLabel(tx, r.Thread, label)", "_, _ = provenance.AddLabel, label", "internal/test/e2e/hostile", "TestNoLabelledValueReachesOthers"},
	{"G14", "approvals/propose.go", "barred := a.refusesLabels(labels)", `barred := ""`, "internal/test/e2e/hostile", "TestEveryWayOutIsClosedAfterEveryWayToRead"},
	{"G14", "approvals/plan_propose.go", "return a.refusesLabels(labels)", `return ""`, "internal/test/e2e/hostile", "TestEveryWayOutIsClosedAfterEveryWayToRead"},
	{"G14", "approvals/labels.go", "case len(others) == 0:", "case len(others) >= 0:", "internal/test/e2e/hostile", "TestALabelledActionWorksOnlyAmongReaders"},
	{"G14", "approvals/labels.go", "case !private:", "case !private && false:", "internal/test/e2e/hostile", "TestALabelledActionWorksOnlyAmongReaders"},
	{"G14", "approvals/labels.go", "if len(r.Read.Labels) == 0 {", "if true {", "internal/test/e2e/hostile", "TestEveryWayOutIsClosedAfterEveryWayToRead"},
	{"G14", "approvals/labels.go", "return dir.Reads(tx, caller, r.Read.Labels)", "return true", "internal/test/e2e/hostile", "TestEveryWayOutIsClosedAfterEveryWayToRead"},
	{"G14", "session/origins.go", `if refusal != "" {`, `if refusal == "never" {`, "internal/test/e2e/hostile", "TestTheAgentFallsSilentOnceSomeoneThereIsNoReader"},
	{"G14", "session/turn.go", "speech.Labelled = len(labels) > 0", "", "internal/test/e2e/hostile", "TestEveryWayOutIsClosedAfterEveryWayToRead"},
}
