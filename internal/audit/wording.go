package audit

import (
	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
)

// A wording is a sentence with blanks in braces. {actor} is whoever acted, and {request} and
// {actions} are what they acted on. [Record.fill] has the other blanks that need words. The rest
// are the record's fields of those names.
type wording struct {
	label    string
	tone     Tone
	sentence string
}

var eventWordings = map[event.Name]wording{
	event.Policy:          {"policy", Plain, "{server} began to use a new policy version of {action}"},
	event.Proposed:        {"proposed", Plain, "{proposer} proposed {request}{purpose}, which needs approval"},
	event.Allowed:         {"allowed", Plain, "{proposer} proposed {request}{purpose}, which a rule allowed"},
	event.ProposalRefused: {"refused", Refusal, "{proposer} tried to propose {proposal}{purpose}, and was refused"},
	event.Decision:        {"decided", Plain, "{actor} decided {request}"},
	event.DecisionRefused: {"refused", Refusal, "{actor} tried to decide {request}, and was refused"},

	event.Reminded:  {"reminded", Plain, "{server} reminded the deciders of {request}"},
	event.Escalated: {"escalated", Plain, "{server} asked more people to decide {request}"},
	event.Rejudged:  {"judged again", Plain, "{server} judged {request} again, after an edit or a changed fact"},
	event.Reopened:  {"reopened", Plain, "{server} reopened {request}, because too few approvals still count"},
	event.Held:      {"held", Plain, "{server} held back {request}"},
	event.Scheduled: {"scheduled", Plain, "{server} made {request} wait until {runs_at}"},
	event.Released:  {"released", Plain, "{server} let {request} go on, after a hold or a wait"},
	event.Running:   {"running", Plain, "{server} began the call for {request}"},
	event.Repeated:  {"repeated", Plain, "{server} repeated the call for {request}"},
	event.NotSent:   {"not sent", Plain, "{server} found that the call for {request} did nothing, and will try again"},

	event.Applied:         {"applied", Yes, "{server} applied {request}"},
	event.Denied:          {"closed", No, "{server} closed {request}, because {person} denied it"},
	event.Cancelled:       {"closed", Plain, "{server} closed {request}, because it was cancelled"},
	event.Expired:         {"expired", Plain, "{server} closed {request}, because its time ran out"},
	event.Undeliverable:   {"undeliverable", Trouble, "{server} closed {request}, because its card could not be shown"},
	event.Refused:         {"refused", Refusal, "{server} refused {request} under its policy"},
	event.Stale:           {"stale", Trouble, "{server} closed {request}, because what was asked is no longer what would happen"},
	event.Failed:          {"failed", Trouble, "{server} could not apply {request}"},
	event.Unknown:         {"unknown", Trouble, "{server} could not find out whether {request} was applied"},
	event.Redeemed:        {"redeemed", Yes, "{agent} took the signed approval of {request}"},
	event.Partial:         {"partial", Trouble, "{server} closed {request}, with only some of its steps applied"},
	event.LeftOut:         {"left out", No, "{server} closed {request}, because {person} left its item out"},
	event.Skipped:         {"skipped", Plain, "{server} skipped {request}, because another step of its item was not applied"},
	event.ResultSent:      {"result sent", Plain, "{server} sent the result of {request}"},
	event.ResultNotSent:   {"result not sent", Trouble, "{server} could not send the result of {request}"},
	event.OutcomeDisputed: {"disputed", Trouble, "{server} got a late answer that contradicts the outcome of {request}"},

	event.GrantGiven:   {"grant given", Yes, "{server} began the grant that was approved with {request}"},
	event.GrantEnded:   {"grant ended", Plain, "{actor} ended the grant of {request}"},
	event.Paused:       {"paused", No, "{actor} paused {actions}"},
	event.Resumed:      {"resumed", Plain, "{actor} resumed {actions}"},
	event.OrderRefused: {"refused", Refusal, "{actor} tried to pause or resume {actions}, and was refused"},

	event.SessionOpened:     {"session", Plain, "{actor} opened a session"},
	event.SessionEnded:      {"session", Plain, "{server} ended a session"},
	event.Triggered:         {"triggered", Plain, "{actor} opened a session through the trigger {trigger}"},
	event.TriggerRefused:    {"refused", Refusal, "{actor} tried to open a session through the trigger {trigger}, and was refused"},
	event.TranscriptDeleted: {"deleted", Plain, "{server} deleted a thread's conversation, as retention requires"},
	event.ThreadOpened:      {"thread", Plain, "{server} opened a thread for an outside agent"},
	event.MessageRefused:    {"refused", Refusal, "{actor} sent the bot a message, and was refused"},
	event.Control:           {"control", Plain, "{actor} gave the command {control}"},

	event.TokenCreated: {"token", Plain, "{actor} made the API token {name}, which {person} owns"},
	event.TokenRevoked: {"token", Plain, "{actor} revoked the API token {name}, which {person} owns"},

	event.AccountPinned:      {"account", Plain, "{server} found that the Slack account {account} belongs to {person}"},
	event.AccountDeactivated: {"account", Plain, "{slack} reported that the account {account} of {person} is deactivated"},
	event.AccountReactivated: {"account", Plain, "{slack} reported that the account {account} of {person} is active again"},
	event.AccountDemoted:     {"account", Plain, "{slack} reported that the account {account} of {person} is no longer a full member"},
	event.AccountPromoted:    {"account", Plain, "{slack} reported that the account {account} of {person} is a full member again"},
	event.GroupChanged:       {"group", Plain, "{slack} reported who is in the group {group}"},

	event.SignedIn:              {"signed in", Plain, "{actor} signed in to the console"},
	event.SignedOut:             {"signed out", Plain, "{actor} signed out of the console"},
	event.SignedOutEverywhere:   {"signed out", Plain, "{actor} signed out of the console in every browser"},
	event.SignInPinned:          {"first sign-in", Plain, "{actor} signed in for the first time, with the address {email}"},
	event.SignInRefused:         {"refused", Refusal, "{visitor} tried to sign in, and was refused"},
	event.SignInReset:           {"reset", Plain, "{operator} reset the sign-in of {email}"},
	event.AddressChanged:        {"address", Plain, "{actor} signed in with another address, {email}"},
	event.AccountLinked:         {"linked", Plain, "{actor} linked the Slack account {linked}"},
	event.LinkRefused:           {"refused", Refusal, "{actor} tried to finish a link, and was refused"},
	event.AccountUnlinked:       {"unlinked", Plain, "{actor} unlinked the Slack account {linked} from {email}"},
	event.ProviderGroupsChanged: {"groups", Plain, "{server} recorded other groups for {email}"},
	event.ProviderGroupsLapsed:  {"groups", Plain, "{server} stopped counting the groups of {email}, because they are too old"},
	event.SteppedUp:             {"signed in", Plain, "{actor} signed in again to approve {request}"},
	event.StepUpRefused:         {"refused", Refusal, "{actor} tried to sign in again for {request}, and was refused"},

	event.KeysCreated: {"keys", Plain, "{server} made the first keys that sign approval tokens"},
	event.KeysRotated: {"keys", Plain, "{operator} rotated the keys that sign approval tokens"},
	event.KeysRevoked: {"keys", Plain, "{operator} revoked the keys that sign approval tokens"},

	event.Restored:  {"restored", Trouble, "{operator} restored the store from a backup"},
	event.Recovered: {"recovered", Trouble, "{server} found in a target's ledger that {request} was applied after the backup"},
}

// planSentences are for a plan, which ends as its steps do and never on one person's word.
var planSentences = map[event.Name]string{
	event.Allowed:   "{proposer} proposed {request}{purpose}, all of whose steps the rules allowed",
	event.Applied:   "{server} applied every step of {request}",
	event.Denied:    "{server} closed {request} as denied, with no step applied",
	event.Cancelled: "{server} closed {request} as cancelled, with no step applied",
	event.Failed:    "{server} closed {request} as failed, with no step applied",
}

// A choiceWording has the words for a choice that counted, and for an attempt at it.
type choiceWording struct {
	wording
	attempt string
}

var choiceWordings = map[approvals.Choice]choiceWording{
	approvals.Approve:         {wording{"approved", Yes, "{actor} approved {request}"}, "approve"},
	approvals.ApproveAndGrant: {wording{"approved", Yes, "{actor} approved {request} and its grant"}, "approve and give the grant of"},
	approvals.Deny:            {wording{"denied", No, "{actor} denied {request}"}, "deny"},
	approvals.Ask:             {wording{"question", Plain, "{actor} asked the agent about {request}"}, "ask the agent about"},
	approvals.Cancel:          {wording{"cancelled", No, "{actor} cancelled {request}"}, "cancel"},
	approvals.Revoke:          {wording{"revoked", No, "{actor} revoked the grant of {request}"}, "revoke the grant of"},
	approvals.LeaveOut:        {wording{"left out", No, "{actor} left out {items}{request}"}, "leave items out of"},
	approvals.Suggest:         {wording{"suggested", No, "{actor} denied {request} and suggested a change"}, "suggest a change to"},
	approvals.Accept:          {wording{"accepted", Plain, "{actor} accepted the change that was suggested to {request}"}, "accept a change to"},
	approvals.Undo:            {wording{"undo", Plain, "{actor} asked to undo {request}"}, "undo"},
	approvals.WasApplied:      {wording{"outcome", Plain, "{actor} recorded that {request} was applied"}, "record the outcome of"},
	approvals.WasNotApplied:   {wording{"outcome", Plain, "{actor} recorded that {request} was not applied"}, "record the outcome of"},
}

var controlSentences = map[string]string{
	"invite":   "{actor} invited {subject} to a session",
	"remove":   "{actor} withdrew the invitation of {subject}",
	"stop":     "{actor} stopped the agent",
	"end":      "{actor} asked to end a session",
	"continue": "{actor} let an outside agent propose again",
}

var refusalWordings = map[approvals.Refusal]string{
	approvals.UnknownPerson:     "The account is not in the directory.",
	approvals.Deactivated:       "The account is deactivated.",
	approvals.NotAPerson:        "The account is a service's.",
	approvals.NoSuchRequest:     "No request has the ID that they gave.",
	approvals.AmbiguousID:       "More than one request ends in the ID that they gave.",
	approvals.Malformed:         "What they sent was not understood.",
	approvals.AlreadySettled:    "It came too late.",
	approvals.NoGrant:           "There was no such grant.",
	approvals.NotRequester:      "Only a requester may do that.",
	approvals.OwnRequest:        "It is their own request.",
	approvals.LacksRole:         "They hold no role that may do that.",
	approvals.RolesUnknown:      "Their roles could not be confirmed.",
	approvals.AlreadyVoted:      "They had already approved it.",
	approvals.DefinitionChanged: "The action had been edited.",
	approvals.CannotAsk:         "An outside agent takes no questions.",
	approvals.TooManyQuestions:  "The limit on questions was reached.",
	approvals.NotDelivered:      "The card had not been shown yet.",
	approvals.SignInRequired:    "It needs a fresh sign-in.",
	approvals.ReasonRequired:    "It needs a reason.",
	approvals.PartOfPlan:        "A step is decided with its plan.",
	approvals.NotOffered:        "The request did not offer that.",
	approvals.BadValues:         "The items or values that they gave did not fit.",
	approvals.NotProposed:       "What it would have proposed was refused.",
	approvals.NotReader:         "They are not a reader of its label.",
}
