package bot

import (
	"context"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// confirmAttempts spans about two minutes of the store's back-off, which outlasts a rate limit.
const confirmAttempts = 9

// A sender is who made a decision, and where to tell them that it has to wait.
type sender struct {
	account identity.Account
	at      location
	// digest is the same each time that Slack delivers the decision.
	digest string
}

func (s sender) tell(tx *store.Tx, st *store.Store, text string) {
	addPrivateNotice(tx, privateNoticeJob{st.NewID(), s.account, s.at, text})
}

const (
	waitingForSlack = "Your decision has not counted yet, because Slack is slow to confirm your account and roles. I keep trying, so there is no need to repeat it."
	waitingForFacts = "Nothing has been proposed yet, because the facts are still being read. I will tell you how it goes, so there is no need to repeat it."
)

// deferDecision stores a decision that has to wait, and tells its sender why. It waits
// in their own lane, where it holds up nobody else.
func (tr *transport) deferDecision(ctx context.Context, s sender, d delivery, why string) error {
	lane := store.Lane{Lock: store.Lock("inbox/" + s.account), Name: "decisions"}
	return handleOnce(ctx, tr.store, s.digest+".waiting", []store.Lock{lane.Lock}, func(tx *store.Tx) {
		deferred.Add(tx, lane, d)
		s.tell(tx, tr.store, why)
	})
}

// dropDecision ends that wait.
func (tr *transport) dropDecision(ctx context.Context, s sender, cause error) error {
	tr.w.log.Warn("a decision is dropped, because Slack would not confirm its sender", "account", s.account, "error", cause)
	return handleOnce(ctx, tr.store, s.digest+".dropped", nil, func(tx *store.Tx) {
		s.tell(tx, tr.store, "Slack still cannot confirm your account and roles, so your decision did not count. Try again later, or tell an admin.")
	})
}
