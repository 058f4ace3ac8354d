package bot

import (
	"context"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// involvedDepth is how far back a person's own requests are looked through for open ones.
const involvedDepth = 50

// overviews lists the requests, grants and pauses that concern one person.
type overviews struct {
	store     *store.Store
	threads   *threadLinks
	approvals *approvals.Service
	directory func() *identity.Directory
	admins    func() []string
	command   string
}

// overview is what the Home tab and the slash command list for account.
func (ov *overviews) overview(tx *store.Tx, account identity.Account) render.Overview {
	directory, requests := ov.directory(), ov.approvals
	caller := directory.Identify(tx, account)
	if !caller.Known() {
		return render.Overview{Unlisted: ov.whyUnlisted(caller)}
	}
	page := approvals.Page{Limit: render.OverviewRows + 1} // one more shows that there are more
	o := render.Overview{
		Command: ov.command, Admin: directory.Holds(tx, caller, ov.admins()), Pauses: approvals.Pauses(tx),
		Warning: ov.addRoleAdvice(tx, "", caller),
		Waiting: requests.Waiting(tx, account, page), Grants: requests.Revocable(tx, account, page),
		Links: func(r approvals.Request) []approvals.Link { return ov.threads.link(locationOf(tx, r.Thread)) },
	}
	involved := requests.Involving(tx, account, approvals.Page{Limit: involvedDepth + 1})
	if len(involved) > involvedDepth {
		involved, o.Depth = involved[:involvedDepth], involvedDepth
	}
	for _, r := range involved {
		switch asked := slices.ContainsFunc(r.Requesters, caller.Person.Is); {
		case asked && r.Offer == approvals.Accept:
			o.Waiting = append(o.Waiting, r)
		case r.State.Settled():
			o.Outcomes = append(o.Outcomes, r)
		case asked:
			o.Asked = append(o.Asked, r)
		default:
			o.Approved = append(o.Approved, r)
		}
	}
	slices.SortFunc(o.Waiting, func(a, b approvals.Request) int { return strings.Compare(b.ID, a.ID) })
	for _, action := range requests.Actions() {
		o.Actions = append(o.Actions, action.Name())
	}
	return o
}

// learnThreads finds out which rows of account's lists may lead to their threads.
func (ov *overviews) learnThreads(ctx context.Context, account identity.Account) error {
	threads, err := view(ctx, ov.store, func(tx *store.Tx) (threads []location) {
		o := ov.overview(tx, account)
		for _, list := range [][]approvals.Request{o.Waiting, o.Asked, o.Approved, o.Grants, o.Outcomes} {
			for _, r := range list[:min(len(list), render.OverviewRows)] {
				threads = append(threads, locationOf(tx, r.Thread))
			}
		}
		return threads
	})
	ov.threads.learn(ctx, threads)
	return err
}

func (ov *overviews) whyUnlisted(caller identity.Caller) string {
	if caller.Deactivated {
		return "Your account is deactivated, so there is nothing to show."
	}
	return "Your account is not in Countersign's directory. " + ov.directory().Advice(caller.Account)
}

// whyNotShown does not tell a request that is missing from one that is somebody else's.
func (ov *overviews) whyNotShown(tx *store.Tx, account identity.Account) string {
	directory := ov.directory()
	caller := directory.Identify(tx, account)
	if !caller.Known() {
		return ov.whyUnlisted(caller)
	}
	const message = "No request that you took part in or may decide has that ID. If you gave only the end of the ID, give more characters."
	return ov.addRoleAdvice(tx, message, caller)
}

// addRoleAdvice adds to message why caller may see less than they should.
func (ov *overviews) addRoleAdvice(tx *store.Tx, message string, caller identity.Caller) string {
	directory := ov.directory()
	if directory.Unread(tx, directory.Groups()) {
		message = strings.TrimSpace(message + " Some user groups cannot be read just now, so requests that you may decide can be missing.")
	}
	return directory.AddLapseAdvice(tx, message, caller, directory.LapsedRoles(tx, caller))
}
