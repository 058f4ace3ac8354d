package bot

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// modalAttempts spans a few seconds, after which nobody is waiting at the modal.
const modalAttempts = 5

var modalJobs = store.Queue[modalJob]("bot.modal")

// A modalJob redraws the card that someone has open in a modal.
type modalJob struct {
	Account identity.Account `json:"account"`
	View    string           `json:"view"`
	Request string           `json:"request"`
	// Note answers their last press.
	Note string `json:"note,omitempty"`
}

// shownTo returns a request with no ID if account may not see it.
func (rs *reviewSender) shownTo(ctx context.Context, account identity.Account, ref string) (r approvals.Request, thread location, err error) {
	err = rs.store.View(ctx, func(tx *store.Tx) error {
		if r, _ = rs.approvals.Show(tx, account, ref); r.ID != "" {
			thread = locationOf(tx, r.Thread)
		}
		return nil
	})
	return r, thread, err
}

func (rs *reviewSender) modal(r approvals.Request, thread location, note string) (modal slack.ModalViewRequest, whole bool) {
	blocks, whole := render.ReviewBlocks(r, note, slices.Concat(signInLink(rs.approvals, r), rs.lists.threads.link(thread))...)
	modal = slack.ModalViewRequest{
		Type: slack.VTModal, CallbackID: reviewCallback,
		Title: slack.NewTextBlockObject(slack.PlainTextType, "Review a request", false, false),
		Close: slack.NewTextBlockObject(slack.PlainTextType, "Close", false, false),
	}
	if modal.Blocks = rawBlocks(blocks); whole {
		modal.PrivateMetadata = r.ID + " " + r.Grant.Scope()
	}
	return modal, whole
}

// reviewCallback marks a modal that shows the whole of a request. Its private metadata is that
// request's ID, a space, and the scope of the grant that it shows.
const reviewCallback = "countersign_review"

// open shows a request in a modal, and reports whether account now has the whole of it.
func (rs *reviewSender) open(ctx context.Context, account identity.Account, ref, trigger string) (shown bool, err error) {
	r, thread, err := rs.shownTo(ctx, account, ref)
	if err != nil || r.ID == "" {
		return false, err
	}
	rs.lists.threads.learn(ctx, []location{thread})
	modal, whole := rs.modal(r, thread, "")
	// A trigger that has been used is that of a press which was delivered twice.
	if _, err := rs.w.api.OpenViewContext(ctx, trigger, modal); err != nil && !hasCode(err, "exchanged_trigger_id") {
		rs.w.log.Warn("cannot open a modal", "request", r.ID, "error", err)
		return false, nil
	}
	return whole, nil
}

// redrawModal draws again if the request moved meanwhile, so that of two jobs the slower
// cannot leave an older state in view.
func (rs *reviewSender) redrawModal(ctx context.Context, job *store.Job, j modalJob) error {
	for drawn := -1; ; j.Note = "" {
		r, thread, err := rs.shownTo(ctx, j.Account, j.Request)
		if err != nil || r.Revision == drawn {
			return err
		}
		if r.ID != "" {
			modal, _ := rs.modal(r, thread, j.Note)
			err = rs.w.call(ctx, limit{name: "views.update"}, func() error {
				_, err := rs.w.api.UpdateViewContext(ctx, modal, "", "", j.View)
				return err
			})
			if drawn = r.Revision; err == nil {
				continue
			}
			if !permanent(err) && !hasCode(err, "not_found") && job.Failures()+1 < modalAttempts {
				return err
			}
		}
		if j.Note == "" {
			return nil
		}
		// The modal is closed, or may show them nothing more. An answer still has to reach them.
		err = postDirect(ctx, rs.w, rs.store, job, j.Account, j.View+"."+digestOf([]byte(j.Note)), privateAnswer(rs.approvals, j.Note))
		if shouldGiveUp(ctx, job, err) {
			return nil
		}
		return err
	}
}

// A rawBlock passes through slack-go as render wrote it.
type rawBlock struct{ json.RawMessage }

func (rawBlock) BlockType() slack.MessageBlockType { return "" }
func (rawBlock) ID() string                        { return "" }

func rawBlocks(array []byte) (blocks slack.Blocks) {
	for _, raw := range decodeLenient[[]json.RawMessage](array) {
		blocks.BlockSet = append(blocks.BlockSet, rawBlock{raw})
	}
	return blocks
}
