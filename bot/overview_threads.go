package bot

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/approvals"
)

// learnBudget is how long a list waits for its links. It is drawn without those that are late.
const learnBudget = 600 * time.Millisecond

// threadLinks leads from a list or a modal to a request's thread, if Slack says that it is public.
type threadLinks struct {
	w       *Workspace
	privacy cache[privacy] // by channel
}

// learn asks Slack about these threads' channels, unless it has lately.
func (tl *threadLinks) learn(ctx context.Context, threads []location) {
	ctx, cancel := context.WithTimeout(ctx, learnBudget)
	defer cancel()
	for _, at := range threads {
		if at.Root == "" || isDirect(at.Channel) {
			continue
		}
		if _, err := tl.privacy.get(at.Channel, privacyLife, func() (privacy, error) { return tl.w.privacyOf(ctx, at.Channel) }); err != nil {
			tl.privacy.forget(at.Channel)
		}
	}
}

func (tl *threadLinks) isPublic(at location) bool { return tl.privacy.peek(at.Channel) == public }

// link goes by what [threadLinks.learn] last found, so a transaction can call it.
func (tl *threadLinks) link(at location) []approvals.Link {
	if at.Root == "" || !tl.isPublic(at) {
		return nil
	}
	return tl.w.link("Open the thread", location{Channel: at.Channel}, at.Root)
}
