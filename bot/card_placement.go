package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// maxDirectCopies bounds the edits that one change to a request can cost.
const maxDirectCopies = 25

var placeJobs = store.Queue[placeJob]("bot.place")

// A placeJob gives a request the copies and reminders that are due. It waits in no
// lane, so that trouble with the thread does not keep a card from everywhere else.
type placeJob struct {
	requestJob
	// NewDeciders could not decide when the card was posted, so each is sent it.
	NewDeciders []string `json:"new_deciders,omitempty"`
}

type requestJob struct {
	Request string `json:"request"`
	Thread  string `json:"thread"`
}

func goesBeyondThread(r approvals.Request) bool { return r.Reach.Direct || len(r.Reach.Channels) > 0 }

func (o *Outbox) deliverPlaces(ctx context.Context, job *store.Job, j placeJob) error {
	s, err := o.loadCardState(ctx, j.requestJob)
	if err != nil || s.request.State != approvals.Pending {
		return err
	}
	// Privacy is read afresh: what is copied out of a conversation cannot be taken back.
	a, err := o.readAudience(ctx, s, 0)
	if err != nil && !shouldGiveUp(ctx, job, err) {
		return err
	}
	return o.store.Update(ctx, s.locks, func(tx *store.Tx) error {
		o.place(tx, j, a)
		job.Finish(tx)
		return nil
	})
}

// place adds the copies that a card lacks, each with the job that posts it.
func (o *Outbox) place(tx *store.Tx, job placeJob, a audience) {
	j := job.requestJob
	r, _ := approvals.Get(tx, j.Request)
	if r.State != approvals.Pending {
		return
	}
	c := cardOf(tx, j)
	had, undecided := len(c.Copies), o.approvals.Undecided(tx, r.ID)
	if c.Unplaced {
		c.Unplaced, c.HiddenFromDeciders = false, a.hiddenFromDeciders
		for _, channel := range r.Reach.Channels {
			c.Copies = append(c.Copies, cardCopy{At: location{Channel: channel}, Linked: a.public, Pointer: !a.public})
		}
		direct := a.outside
		if r.Reach.Direct || len(r.Reach.Channels) > 0 && !a.public {
			direct = undecided
		}
		if left := c.sendTo(direct, a); len(left) > 0 {
			o.notify(tx, r.Thread, fmt.Sprintf("A card goes by direct message to at most %d people, so request %s was not sent to: %s. They can still decide it.",
				maxDirectCopies, r.ID, strings.Join(left, ", ")))
		}
	}
	for _, person := range undecided {
		if !slices.Contains(job.NewDeciders, person.Name) {
			continue
		}
		// Someone with a copy from before, or no room for one, is led to the card.
		if c.sendTo([]identity.Person{person}, a); c.copyOf(person.Name) < had {
			remind(tx, reminderJob{requestJob: j, Person: person.Name, Round: r.Reminders, Public: a.public, Revision: r.Revision}, c.copyOf(person.Name))
		}
	}
	if c.Reminded < r.Reminders {
		c.Reminded = r.Reminders
		c.sendTo(undecided, a)
		for _, person := range undecided {
			if i := c.copyOf(person.Name); i < had { // a new copy is reminder enough
				remind(tx, reminderJob{requestJob: j, Person: person.Name, Round: c.Reminded, Public: a.public}, i)
			}
		}
	}
	o.postCopies(tx, c, had)
}

// postCopies saves c, with a job to post each copy after the first had.
func (o *Outbox) postCopies(tx *store.Tx, c card, had int) {
	for i := had; i < len(c.Copies); i++ {
		copyJobs.Add(tx, copyLane(c.requestJob, i), cardJob{requestJob: c.requestJob, Copy: i})
	}
	o.save(tx, c)
}

// sendTo gives each of people a copy, and returns those for whom there was no room.
func (c *card) sendTo(people []identity.Person, a audience) (left []string) {
	room := maxDirectCopies
	for _, cp := range c.Copies {
		if cp.Person != "" {
			room--
		}
	}
	for _, person := range people {
		switch {
		case c.copyOf(person.Name) >= 0:
		case room <= 0:
			left = append(left, person.Name)
		default:
			c.Copies = append(c.Copies, cardCopy{Person: person.Name, Account: person.Accounts[0], Linked: a.public})
			room--
		}
	}
	return left
}

func (c card) copyOf(person string) int {
	return slices.IndexFunc(c.Copies, func(cp cardCopy) bool { return cp.Person == person })
}
