package bot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/internal/typed"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

const slashRoute = "slash"

// An invocation is `command verb subject text`, as account typed it.
type invocation struct {
	*slashCommands
	account                identity.Account
	command, subject, text string
	channel                string
	arrived                time.Time
	confirm                approvals.Confirm
}

// A subcommand is one verb of the slash command.
type subcommand struct {
	verb string
	// usage names the subject, then the text. Each is refused unless it is named, and
	// required unless it is in brackets.
	usage, help string
	// confirmsSender is set if prepare asks Slack about the sender, as far as it needs to.
	confirmsSender   bool
	isNo, readsFacts bool // as for a task
	// prepare, if set, returns the locks that run needs.
	prepare func(context.Context, invocation) ([]store.Lock, error)
	// run returns the private answer, in at most maxResponses parts. The transaction may
	// run again, but commits once for each delivery.
	run func(*store.Tx, invocation) []render.Message
	// rule takes the place of run for a decision or an order.
	rule func(*store.Tx, invocation) approvals.Ruling
	// forAnyone is set if it is how someone gets into the directory, so that no rate may bar it.
	forAnyone bool
}

// carryOut returns the answer, and whether the sender was turned away for want of standing.
func (s subcommand) carryOut(tx *store.Tx, c invocation, treatment strangers.Treatment) (answer []render.Message, turnedAway bool) {
	if s.rule != nil {
		ruling := s.rule(tx, c)
		answer, turnedAway = privateAnswer(c.approvals, treatment.Notice(ruling.Message)), c.people.turnsAway(tx, c.account, ruling)
	} else {
		answer, turnedAway = s.run(tx, c), !s.forAnyone && c.people.isNobody(tx, c.account)
	}
	if treatment == strangers.Brief {
		answer = nil
	}
	return answer, turnedAway
}

func subcommands() []subcommand {
	return slices.Concat([]subcommand{
		{verb: "list", help: "what waits for you, what you asked for, grants, pauses and recent outcomes", prepare: learnThreads, run: listOverview},
		{verb: "show", usage: "ID", help: "show a request in full", run: showRequest},
		decisionCommand(approvals.Approve, "ID [reason]", "approve a request whose card you have read"),
		decisionCommand(approvals.ApproveAndGrant, "ID [reason]", "approve it, and give the grant that its card offers"),
		decisionCommand(approvals.Deny, "ID [reason]", "deny it; a reason can ask for a change"),
		decisionCommand(approvals.LeaveOut, typed.Usage[approvals.LeaveOut], "take items out of a plan"),
		decisionCommand(approvals.Suggest, typed.Usage[approvals.Suggest], "deny it, and offer other values"),
		decisionCommand(approvals.Accept, typed.Usage[approvals.Accept], "as a requester, propose the values that were suggested"),
		decisionCommand(approvals.Undo, typed.Usage[approvals.Undo], "propose undoing an applied request"),
		decisionCommand(approvals.Ask, "ID question", "as a decider, ask the agent about it"),
		decisionCommand(approvals.Cancel, "ID [reason]", "withdraw a request that you asked for"),
		decisionCommand(approvals.Revoke, "ID [reason]", "end the grant that a request gave"),
		{verb: "grants", help: "the live grants that you can revoke", prepare: learnThreads, run: listGrants},
		pauseCommand("pause", "for admins: pause every action, or one"),
		pauseCommand("resume", "for admins: resume every action, or one"),
		linkCommand(),
		unlinkCommand(),
	}, tokenSubcommands(), []subcommand{
		{verb: "help", help: "this list", run: func(_ *store.Tx, c invocation) []render.Message { return render.Notice(c.help()) }},
	})
}

// find returns the subcommand, or one that says what is wrong with c.
func (c invocation) find(verb string) subcommand {
	usageError := func(text string) subcommand {
		return subcommand{run: func(*store.Tx, invocation) []render.Message { return render.Notice(text) }}
	}
	all := subcommands()
	i := slices.IndexFunc(all, func(s subcommand) bool { return s.verb == cmp.Or(verb, "list") })
	if i < 0 {
		return usageError(fmt.Sprintf("There is no command %s %.40s, so nothing was done.\n%s", c.command, verb, c.help()))
	}
	subject, text := spell.CutWord(all[i].usage)
	if !matchesUsage(subject, c.subject) || !matchesUsage(text, c.text) {
		return usageError("Nothing was done. Write the command like this: " + all[i].synopsis(c.command))
	}
	return all[i]
}

// cutSubject takes the subject as it may be when it is copied from a card.
func cutSubject(verb, rest string) (subject, text string) {
	if slices.ContainsFunc(subcommands(), func(s subcommand) bool { return strings.EqualFold(s.verb, verb) && s.takesRequest() }) {
		return spell.CutID(rest)
	}
	subject, text = spell.CutWord(rest)
	return strings.Trim(subject, "`,:."), text
}

func (s subcommand) takesRequest() bool { return s.verb == "show" || strings.HasPrefix(s.usage, "ID ") }

func matchesUsage(slot, given string) bool {
	return strings.HasPrefix(slot, "[") || (slot == "") == (given == "")
}

func (s subcommand) synopsis(command string) string {
	return strings.TrimSpace(command + " " + s.verb + " " + s.usage)
}

func (c invocation) help() string {
	var help []string
	for _, s := range subcommands() {
		help = append(help, s.synopsis(c.command)+": "+s.help)
	}
	return lines(append(help, "The last six characters of an ID are usually enough. To talk to the agent, mention me.")...)
}

func learnThreads(ctx context.Context, c invocation) ([]store.Lock, error) {
	return nil, c.lists.learnThreads(ctx, c.account)
}

func listOverview(tx *store.Tx, c invocation) []render.Message {
	return []render.Message{c.lists.overview(tx, c.account).Message()}
}

func listGrants(tx *store.Tx, c invocation) []render.Message {
	return []render.Message{c.lists.overview(tx, c.account).GrantsMessage()}
}

func showRequest(tx *store.Tx, c invocation) []render.Message {
	r, found := c.approvals.Show(tx, c.account, c.subject)
	if !found {
		return privateAnswer(c.approvals, c.lists.whyNotShown(tx, c.account))
	}
	if parts := render.Snapshot(r); len(parts) <= maxResponses {
		return parts
	}
	return []render.Message{render.TooLong(r)}
}
