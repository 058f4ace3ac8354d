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
	{"G1", "bot/interactions_once.go", "digest); !seen {", "digest); !seen || true {", "bot", "TestAReplayedClickCountsOnce"},

	{"G2", "session/receive.go", `a.caller); why != "" {`, `a.caller); why == "never" {`, "session", "TestOnlyThoseWithStandingReachTheAgent"},
	{"G2", "session/standing.go", "if spoke <= t.HeldAt {", "if false {", "session", "TestTheAgentMayNotProposeAgainUntilSomeoneSpeaks"},

	{"G3", "bot/transport_http.go", "err == nil && verifier.Ensure() == nil", "err == nil", "internal/test/e2e", "TestBadDeliveriesChangeNothing"},
	{"G3", "bot/events.go", "case !e.isFor(r.w):", "case false:", "internal/test/e2e", "TestBadDeliveriesChangeNothing"},
	{"G3", "identity/profile.go", `name != "" && p.Member &&`, `name != "" &&`, "identity", "TestWhatPinsNothing"},

	{"G4", "approvals/decide.go", "case slices.ContainsFunc(r.barred(tx, policy.Directory), caller.Person.Is):", "case false:", "approvals", "TestDecideRefuses"},
	{"G4", "approvals/decide.go", "case !seats.admits(tx, policy.Directory, caller):", "case false:", "approvals", "TestDecideRefuses"},
	{"G4", "approvals/quorum.go", "if seated[i] == nil || fill(seated[i], asked) {", "if true {", "approvals", "TestSeveralRolesMustAgreeAndNobodyCountsTwice"},
	{"G4", "approvals/grant.go", "r.carried(tx, policy.Directory, needs, giver.grantVotes()) {", "true {", "approvals", "TestAGrantDoesNotCover"},

	{"G5", "approvals/decide.go", "case !r.Delivered && !d.Shown:", "case false:", "approvals", "TestApprovalWaitsForDelivery"},
	{"G5", "bot/interactions.go", "d.Shown = i.Message.User", "d.Shown = true || i.Message.User", "bot", "TestAButtonVouchesOnlyForItsOwnCard"},
	{"G5", "approvals/service.go", "a != nil && a.Version() == r.PolicyVersion {", "a != nil {", "approvals", "TestDecideRefuses"},
	{"G5", "approvals/internal/card/template_fill.go", "if in.title && (", "if false && (", "approvals", "TestStoredTextStaysOutOfTheTitle"},

	{"G6", "render/agent.go", `label := name + ", in its own words"`, "label := name", "render", "FuzzAgent"},
	{"G6", "render/message.go", "Text: defuse(text)", "Text: text", "render", "TestSlackAcceptsEverythingAndNotifiesNobody"},

	{"G7", "bot/transport.go", `rejection{http.StatusServiceUnavailable, "the delivery could not be stored"}`, "nil", "bot", "TestSlashCommandIsAcknowledgedOnlyOnceStored"},
	{"G7", "approvals/submit.go", "		r.setTimer(tx)\n", "", "approvals", "TestARequestExpiresWhenItsRuleSays"},

	{"G8", "session/lifecycle.go", "Predecessor: t.Session, ", "", "session", "TestAReply90DaysLateContinuesTheSession"},

	{"G9", "approvals/internal/policy/judge.go", `Match{Denial: "No rule allows this."}`, "Match{Place: 1}", "approvals", "TestPolicyDeniesUnlessARuleSaysOtherwise"},
	{"G9", "approvals/internal/policy/judge.go", "matches || err != nil {", "matches {", "approvals", "TestABrokenRuleDoesNotFallThroughToTheNext"},
	{"G9", "approvals/recheck.go", `case v.Deny != "":`, "case false:", "approvals", "TestTheWriteChecksAgain"},
	{"G9", "approvals/recheck.go", "case len(changes) > 0:", "case false:", "approvals", "TestTheWriteChecksAgain"},
	{"G9", "approvals/recheck.go", "case !r.carried(", "case false && !r.carried(", "approvals", "TestTheWriteChecksAgain"},
	{"G9", "approvals/voters.go", "< voteIsFresh {", "< voteIsFresh || true {", "bot", "TestTheWriteFindsAVoterWhoLeftUnheard"},

	{"G10", "approvals/execute.go", "case !r.mayHaveRun(job):", "case true:", "approvals", "TestAWriteWhoseRecordWasLostIsReportedAsApplied"},
	{"G10", "approvals/remote.go", "repeat := r.State == running", "repeat := false", "approvals", "TestShutdownInMidCall"},
	{"G10", "approvals/submit.go", "r.reservation().Slot); taken {", "r.reservation().Slot); taken && false {", "approvals", "TestOncePerIsGivenBackOnlyIfNothingWasApplied"},

	{"G11", "approvals/submit.go", "r.Reason, nil\n		audit(tx, entry)\n", "r.Reason, nil\n", "approvals", "TestTooFewApproversRefuseTheProposal"},
	{"G11", "approvals/decide.go", "\"decision_refused\", refusal\n		audit(tx, entry)\n", "\"decision_refused\", refusal\n", "approvals", "TestDecideRefuses"},
	{"G11", "approvals/service.go", "	audit(tx, entry)\n	s.publish(tx, r, OnSettled)", "	s.publish(tx, r, OnSettled)", "internal/test/e2e", "TestApprovalSurvivesSIGKILL"},
}
