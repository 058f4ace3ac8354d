package approvals

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// A label keeps data among its readers. A thread takes an action's label when the action's facts
// are read there, and each request has the labels that its thread had then.

// maxNamed is how many people who are not readers a refusal names.
const maxNamed = 3

// labelsAfter returns the labels that the thread of c would have once actions were proposed there.
func (s *Service) labelsAfter(ctx context.Context, c Case, actions ...*Action) (labels []string, err error) {
	if c.Read != nil {
		labels = slices.Clone(c.Read.Labels)
	} else if c.Origin.Thread != "" {
		err = s.cfg.Store.View(ctx, func(tx *store.Tx) error { labels = provenance.Of(tx, c.Origin.Thread).Labels; return nil })
	}
	for _, a := range actions {
		if a.def.Label != "" {
			labels = union(labels, []string{a.def.Label})
		}
	}
	return labels, err
}

// refusesLabels returns why the action may not be given anything from a thread with these labels, or "".
func (a *Action) refusesLabels(labels []string) string {
	refused := filter(labels, func(label string) bool { return label != a.def.Label && !slices.Contains(a.def.Accepts, label) })
	if len(refused) == 0 {
		return ""
	}
	return fmt.Sprintf("This action does not accept data labelled %s, so it cannot share a thread with that. Ask for it in a new thread.", strings.Join(refused, " or "))
}

// checkConversation is [Service.CheckReaders] for a proposal. A dry run supposes that it passes.
func (s *Service) checkConversation(ctx context.Context, c Case, labels []string) (refusal string, err error) {
	if c.Read != nil {
		return "", nil
	}
	return s.CheckReaders(ctx, c.Origin, labels)
}

// CheckReaders returns why data with these labels may not be shown in origin's channel, or to
// its outside agent, or "". It asks [Config.Members] each time.
func (s *Service) CheckReaders(ctx context.Context, origin Origin, labels []string) (refusal string, err error) {
	if refusal, err = s.checkReaders(ctx, origin, labels); refusal != "" {
		return refusal, nil
	}
	return "", err
}

// checkReaders returns an error beside a refusal that is only for want of an answer.
func (s *Service) checkReaders(ctx context.Context, origin Origin, labels []string) (refusal string, err error) {
	if len(labels) == 0 {
		return "", nil
	}
	data := "Data labelled " + strings.Join(labels, " and ")
	const advice = " Ask in a direct message, or in a private channel of readers only."
	if s.cfg.Members == nil || origin.Channel == "" {
		return data + " stays among its readers, and the server cannot tell who would see it here." + advice, nil
	}
	members, private, err := s.cfg.Members(ctx, origin.Channel)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		s.cfg.Logger.Warn("cannot find out who is in a conversation", "channel", origin.Channel, "error", err)
		return data + " stays among its readers, and the server cannot find out just now who is in this conversation. Try again in a minute, or tell an admin.", err
	case !private:
		return data + " stays among its readers, and this conversation is not private." + advice + " One that is shared with another organisation does not count.", nil
	}
	err = s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		dir := s.cfg.Policy().Directory
		callers := mapSlice(members, func(account identity.Account) identity.Caller { return dir.Identify(tx, account) })
		if origin.Outside != "" { // its owner gets the results, wherever they are
			callers = append(callers, mapSlice(origin.Requesters, func(p identity.Person) identity.Caller { return identity.Caller{Person: p} })...)
		}
		switch others := filter(callers, func(c identity.Caller) bool { return !c.Deactivated && !dir.Reads(tx, c, labels) }); {
		case len(others) == 0:
		case dir.Unread(tx, dir.GroupsOf(dir.ReaderRoles(labels))):
			refusal = data + " stays among its readers, and the user groups that say who those are cannot be read just now. Try again in a minute."
			return ErrUnconfirmed
		default:
			refusal = data + " stays among its readers, and not everyone here is one: " + nameSome(others) + "." + advice
		}
		return nil
	})
	return refusal, err
}

func nameSome(callers []identity.Caller) string {
	var all []string
	for _, c := range callers {
		if c.Person.Name != "" {
			all = union(all, []string{c.Person.Name})
		} else {
			all = append(all, "the unlisted account or app "+string(c.Account))
		}
	}
	if len(all) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(all[:maxNamed], ", "), len(all)-maxNamed)
	}
	return strings.Join(all, ", ")
}

// labelRefusal is for a thread that has gained a label since p was prepared, or a caller that
// did not say which thread p was for.
func (p *Proposal) labelRefusal(r record) string {
	if len(r.Read.Labels) == len(p.labels) {
		return ""
	}
	return "This thread holds labelled data, and that was not known when this was checked. Propose it again."
}

// readableBy reports whether caller may see r, as far as labels go.
func (r record) readableBy(tx *store.Tx, dir *identity.Directory, caller identity.Caller) bool {
	return dir.Reads(tx, caller, r.Read.Labels)
}

// Reads reports whether account's person is a reader of every one of labels now. A door asks
// before it sends someone a request that it did not get from [Service.Show].
func (s *Service) Reads(tx *store.Tx, account identity.Account, labels []string) bool {
	dir := s.cfg.Policy().Directory
	return len(labels) == 0 || dir.Reads(tx, dir.Identify(tx, account), labels)
}

// labelsFor returns the labels that someone must read to make a choice. A question or a follow-up
// draws on the thread as it is now, which may have gained labels since r was proposed.
func (r record) labelsFor(tx *store.Tx, choice Choice) []string {
	if choice == Ask || choice.Proposes() {
		return union(r.Read.Labels, provenance.Of(tx, r.Thread).Labels)
	}
	return r.Read.Labels
}

// readerRefusal lets anyone who may make it give a plain no. That shows them nothing.
func (r record) readerRefusal(tx *store.Tx, dir *identity.Directory, caller identity.Caller, choice Choice) Refusal {
	switch labels := r.labelsFor(tx, choice); {
	case choice == Deny, choice == Cancel, choice == Revoke, dir.Reads(tx, caller, labels):
		return ""
	case dir.Unread(tx, dir.GroupsOf(dir.ReaderRoles(labels))):
		return RolesUnknown
	}
	return NotReader
}

// reach keeps the card of a labelled request out of other channels. Its deciders get it directly instead.
func (r record) reach(v verdict) Reach {
	if len(r.Read.Labels) == 0 {
		return v.Reach
	}
	return Reach{Direct: v.Reach.Direct || len(v.Reach.Channels) > 0, Quiet: v.Reach.Quiet}
}
