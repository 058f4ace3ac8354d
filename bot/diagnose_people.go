package bot

import (
	"context"
	"fmt"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/identity"
)

func (d diagnosis) group(ctx context.Context, id string) {
	subject := "group " + id
	members, err := d.w.groupMembers(ctx, id)
	switch {
	case hasCode(err, "plan_upgrade_required", "paid_only"):
		d.fail(subject, "this Slack plan has no user groups", "Name the role's people one by one.")
	case hasCode(err, "no_such_subteam"):
		d.fail(subject, "there is no such group", "Open the group's profile in Slack, choose Copy group ID and correct the role.")
	case err != nil:
		d.callFailed(subject, err)
	case len(members) == 0:
		d.report(Finding{Subject: subject, Found: "it has no members", Fix: "Add people to it in Slack."})
	default:
		d.pass(subject, fmt.Sprintf("members: %d; only those in `people` count", len(members)))
	}
}

// people names only those with something to mend. It stops once Slack will not
// answer, which would be the same for everyone.
func (d diagnosis) people(ctx context.Context, people []identity.Listing) {
	working := 0
	for _, p := range people {
		findings, err := d.w.checkPerson(ctx, p)
		if err != nil {
			d.callFailed("people", err)
			return
		}
		failed := false
		for _, f := range findings {
			f.Subject, failed = "person "+p.Name, failed || f.Failed
			d.report(f)
		}
		if !failed {
			working++
		}
	}
	if working > 0 {
		d.pass("people", fmt.Sprintf("%d of %d have working accounts", working, len(people)))
	}
}

func (w *Workspace) checkPerson(ctx context.Context, p identity.Listing) (findings []Finding, _ error) {
	const byID = "list their account as `slack`, from Copy member ID in their profile."
	fail := func(found, fix string) { findings = append(findings, Finding{Found: found, Fix: fix, Failed: true}) }
	if p.Service {
		return w.checkService(ctx, p)
	}
	for _, account := range p.Accounts {
		switch u, err := w.userByID(ctx, string(account)); {
		case hasCode(err, "user_not_found", "user_not_visible"):
			fail(fmt.Sprintf("there is no account %s", account), "Correct it: "+byID)
		case err != nil:
			return nil, err
		case u.Deleted:
			fail(fmt.Sprintf("%s is deactivated", account), "Take the account out of `people`, or reactivate it in Slack.")
		case !w.fullMember(u):
			findings = append(findings, Finding{
				Found: fmt.Sprintf("%s is %s", account, w.whyNotMember(u)), Failed: u.Bot,
				Fix: "A listed account holds its person's roles; take it out of `people` unless that is meant.",
			})
		}
	}
	if len(p.Accounts) > 0 {
		return findings, nil
	}
	switch u, err := w.userByEmail(ctx, p.Email); {
	case hasCode(err, "users_not_found"), err == nil && u.Deleted:
		fail("no active account has the address "+p.Email, "Correct the address, or "+byID)
	case err != nil:
		return nil, err
	case !w.fullMember(u):
		fail(fmt.Sprintf("%s is %s, and an address matches only a full member", p.Email, w.whyNotMember(u)), "If they should take part, "+byID)
	}
	return findings, nil
}

func (w *Workspace) checkService(ctx context.Context, p identity.Listing) (findings []Finding, _ error) {
	const fix = "Give the bot_id of the service's messages as `bot`."
	for _, account := range p.Accounts {
		var info *slack.Bot
		err := w.call(ctx, limit{name: "bots.info"}, func() (err error) {
			info, err = w.api.GetBotInfoContext(ctx, slack.GetBotInfoParameters{Bot: string(account)})
			return err
		})
		switch {
		case hasCode(err, "bot_not_found"), err == nil && info.Deleted:
			findings = append(findings, Finding{Found: fmt.Sprintf("there is no active bot %s", account), Fix: fix, Failed: true})
		case err != nil:
			return nil, err
		case string(account) == w.bot:
			findings = append(findings, Finding{Found: fmt.Sprintf("%s is Countersign itself, whose posts cannot start a trigger", account), Fix: fix, Failed: true})
		}
	}
	return findings, nil
}

// whyNotMember says why u is not a full member.
func (w *Workspace) whyNotMember(u user) string {
	switch {
	case u.Bot:
		return "a bot"
	case u.Stranger || !w.isOurs("", u.Team, u.Enterprise.Organisation):
		return "from another organisation"
	}
	return "a guest"
}
