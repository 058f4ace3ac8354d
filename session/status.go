package session

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

func (t *thread) status(tx *store.Tx, settings *Settings, requests *approvals.Service) string {
	state := "has ended; " + t.reopener() + " continues it"
	if t.Live {
		state = "is live"
	}
	lines := []string{fmt.Sprintf("Session %s %s.", t.Session, state), "Owner: " + t.Owner.Name}
	if len(t.Invited) > 0 {
		lines = append(lines, "Invited: "+strings.Join(t.Invited, ", "))
	}
	if everyone := strings.Join(t.besides(nil), ", "); settings.OnlyAskers {
		lines = append(lines, "Have directed the agent, and cannot approve what they asked for: "+everyone)
	} else {
		lines = append(lines, "Have directed the agent, and cannot approve what it proposes from now on: "+everyone)
	}
	if t.Outside != nil {
		lines = append(lines, "Outside agent: "+t.Outside.Name)
		if why := t.whyWaiting(); why != "" {
			lines = append(lines, why+" It waits for someone to say continue.")
		}
	}
	if t.Tokens > 0 {
		lines = append(lines, fmt.Sprintf("Tokens used: %d", t.Tokens))
	}
	open := approvals.Open(tx, t.ID)
	if len(open) == 0 {
		lines = append(lines, "No request is open.")
	}
	for _, r := range open {
		lines = append(lines, statusOf(tx, requests, r))
	}
	for _, r := range approvals.Granted(tx, t.ID) {
		g := r.Grant
		lines = append(lines, fmt.Sprintf("Grant %s allows %s on %q %d more times, for %s.",
			r.ID, r.Action, cmp.Or(g.Resource.Money, g.Resource.Text), g.Times-g.Used, max(g.Until.Sub(tx.Now()), 0).Round(time.Second)))
	}
	for _, p := range approvals.Pauses(tx) {
		lines = append(lines, "Paused: "+p.Subject())
	}
	return strings.Join(lines, "\n")
}

const helpText = `Mention me, or send me a direct message, to start a session with the agent. In its thread your replies need no mention; everyone else mentions me.
I handle these myself, without the agent:
approve ID [reason], deny ID [reason]: decide a request, as its buttons do
leave out ID 2, 5-7: take items out of a plan
suggest ID name=value: deny a request, and offer other values
accept ID, undo ID: propose those values, or what undoes an applied request
ask ID question: as a decider, ask the agent about a request
grant ID [reason], revoke ID: approve with the grant that a card offers, or end that grant
cancel ID [reason]: withdraw a request that you asked for
invite @person, remove @person: say who may direct the agent in this thread
stop: interrupt the agent
end: end the session
continue: in an outside agent's thread, let it propose again
status: who takes part, and what is open
pause all, pause ACTION, resume all, resume ACTION: for admins
The last six characters of an ID are usually enough.`
