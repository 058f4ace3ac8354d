package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
)

// maxReposts stops us fighting with something that deletes whatever we post.
const maxReposts = 10

// A cardCopy is a card in one place.
type cardCopy struct {
	// At is empty until the direct messages of Person, at Account, have been opened.
	At      location         `json:"at"`
	Person  string           `json:"person,omitempty"`
	Account identity.Account `json:"account,omitempty"`
	// Linked is set if it may lead to its thread, and Pointer if it may show nothing from there.
	Linked  bool `json:"linked,omitzero"`
	Pointer bool `json:"pointer,omitzero"`
	// Own is set on a requester's copy, which shows the request to no decider.
	Own bool `json:"own,omitzero"`
	// Mentions are chosen for the thread's copy before it is first posted.
	Mentions []identity.Account `json:"mentions,omitempty"`
	// Posts are the long values and then the card. One not yet posted is empty.
	Posts    []string `json:"posts"`
	Reposts  int      `json:"reposts,omitzero"`
	Revision int      `json:"revision"`
	Lost     string   `json:"lost,omitempty"` // why it cannot be shown
	// MaybeDuplicated is set if another attempt may have posted the card too, however late.
	MaybeDuplicated bool `json:"contested,omitzero"`
}

func (cp cardCopy) posted() bool { return len(cp.Posts) > 0 && !slices.Contains(cp.Posts, "") }

func (cp cardCopy) visible() bool { return cp.posted() && cp.Lost == "" }

// card is the timestamp of a posted copy's last message.
func (cp cardCopy) card() string { return cp.Posts[len(cp.Posts)-1] }

// parts are the messages of this copy, long values first.
func (cp cardCopy) parts(w *Workspace, s cardState, links []approvals.Link) []render.Message {
	if cp.Pointer {
		return []render.Message{render.Pointer(s.request)}
	}
	if thread := s.card.Copies[0].At; cp.Linked && thread.Root != "" { // an outside agent's may not be open yet
		links = append(links, w.link("Open the thread", location{Channel: thread.Channel}, thread.Root)...)
	}
	mentions := cp.Mentions
	if cp.Reposts > 0 { // anyone in the thread can have a card posted again
		mentions = nil
	}
	return append(render.Ahead(s.request), render.CardWithMentions(s.request, mentions, links...))
}

// forget makes the next drawing post these messages again.
func (cp *cardCopy) forget(deleted ...string) {
	kept := slices.Clone(cp.Posts)
	for i, ts := range kept {
		if slices.Contains(deleted, ts) {
			kept[i] = ""
		}
	}
	if slices.Equal(kept, cp.Posts) {
		return
	}
	if cp.Posts, cp.Reposts = kept, cp.Reposts+1; cp.Reposts > maxReposts {
		cp.Lost = "it keeps being deleted"
	}
}

func (cp *cardCopy) postID(r approvals.Request, part int) string {
	return fmt.Sprintf("%s.%d.%d", r.ID, part, cp.Reposts)
}

// urgentEdit is the limit of the rare edit that waits in its lane, because what follows depends on it.
var urgentEdit = limit{name: updateMethod, priority: forNewCard}

// draw posts what is missing, and redraws the card within the limit edit if it is behind.
func (cp *cardCopy) draw(ctx context.Context, c *poster, edit limit, r approvals.Request, parts []render.Message, repair bool) error {
	if len(cp.Posts) != len(parts) {
		cp.Posts = make([]string, len(parts))
	}
	last := len(parts) - 1
	if cp.Posts[last] != "" && !cp.posted() {
		// A long value has to be posted again, and a card comes after all that it asks about.
		if err := cp.replaceWithNotice(ctx, c, r, "Part of request "+r.ID+" was deleted, so its card has moved further down."); err != nil {
			return err
		}
	}
	// A card found from an earlier attempt is as first drawn, or of any later revision.
	behind := cp.Posts[last] != "" || c.job.Rerun() && r.Revision > 1
	cp.MaybeDuplicated = cp.MaybeDuplicated || repair || cp.Posts[last] == "" && c.job.Rerun()
	for i, part := range parts {
		if cp.Posts[i] == "" {
			var err error
			if cp.Posts[i], err = c.post(ctx, cp.postID(r, i), part); err != nil {
				return err
			}
		}
	}
	if behind {
		if err := cp.redraw(ctx, c, edit, r, parts[last]); err != nil {
			return err
		}
	}
	cp.Revision = r.Revision
	if cp.MaybeDuplicated {
		return cp.redrawDuplicates(ctx, c, cp.postID(r, last), parts[last])
	}
	return nil
}

// redraw edits the card, or posts it again if it is gone or may not be edited.
func (cp *cardCopy) redraw(ctx context.Context, c *poster, edit limit, r approvals.Request, card render.Message) error {
	last := len(cp.Posts) - 1
	err := c.update(ctx, edit, cp.card(), card)
	switch {
	case hasCode(err, "message_not_found"):
		cp.forget(cp.card())
	case hasCode(err, "cant_update_message", "edit_window_closed"):
		cp.Reposts++ // the old card stays on record until there is a new one
	default:
		return err
	}
	ts, err := c.post(ctx, cp.postID(r, last), card)
	if err == nil {
		cp.Posts[last] = ts
	}
	return err
}

// replaceWithNotice turns the card into a notice, so that it is posted again.
func (cp *cardCopy) replaceWithNotice(ctx context.Context, c *poster, r approvals.Request, why string) error {
	moved := render.Notice(why)[0]
	if err := c.update(ctx, urgentEdit, cp.card(), moved, r.ID+".moved"); err != nil && !permanent(err) && !keepsRefusing(c.job, err) {
		return err
	}
	cp.Posts[len(cp.Posts)-1] = ""
	return nil
}

// prepareRepost makes the next drawing post all of the copy again, even if it was lost.
func (cp *cardCopy) prepareRepost(ctx context.Context, c *poster, r approvals.Request) (err error) {
	if cp.posted() {
		err = cp.replaceWithNotice(ctx, c, r, "The card of request "+r.ID+" has moved further down.")
	}
	cp.Posts, cp.Lost, cp.Reposts = nil, "", cp.Reposts+1
	return err
}

// redrawDuplicates updates cards that a paused replica posted after its successor had.
func (cp *cardCopy) redrawDuplicates(ctx context.Context, c *poster, id string, current render.Message) error {
	found, err := c.find(ctx, id)
	for _, ts := range found {
		if err == nil && !slices.Contains(cp.Posts, ts) {
			if err = c.update(ctx, urgentEdit, ts, current); permanent(err) {
				err = nil // the card itself is not lost with its duplicate
			}
		}
	}
	return err
}
