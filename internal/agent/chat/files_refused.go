package chat

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"

	"github.com/countersign-dev/countersign/internal/media"
	"github.com/countersign-dev/countersign/session"
)

// mostSingled is the most files of one message that are left out one at a time.
const mostSingled = 4

var (
	// llama.cpp and Ollama refuse an image with a 500.
	aboutFiles    = regexp.MustCompile(`(?i)image|\bpdf\b|multi-?modal|\bvision\b`)
	aboutPages    = regexp.MustCompile(`(?i)\bpages\b`)
	aboutPassword = regexp.MustCompile(`(?i)password|encrypted (pdf|file|document)`)
)

// next gets the model's next reply. A file that the model will not take would fail every later
// turn too. Servers agree on no code for that, so a file is withdrawn only once a request has
// failed with it and succeeded without it.
func (c *conversation) next(ctx context.Context) (Reply, error) {
	reply, err := c.nextThatFits(ctx)
	why, refused := c.blameFiles(reply, err)
	if why == "" {
		return reply, err
	}
	for _, suspects := range c.request.suspects(refused) {
		if err := c.leaveOut(ctx, suspects); err != nil {
			return Reply{}, err
		}
		reply, err = c.complete(ctx, c.request, c.turn.Draft)
		if err == nil && reply.Ending != Declined {
			return reply, c.turn.WithdrawMedia(ctx, suspects, why)
		} else if still, _ := c.blameFiles(reply, err); still == "" {
			break
		}
	}
	if errors.Is(err, ErrTooLong) {
		err = errTurnTooLong
	}
	return reply, err
}

// blameFiles says what to tell the sender if files turn out to be why the last call failed.
// It says nothing if they cannot be, or if it is too early to ask. refused is set if the server
// turned the request away, which costs neither tokens nor much time.
func (c *conversation) blameFiles(reply Reply, err error) (why string, refused bool) {
	server, answered := errors.AsType[*ServerError](c.failure)
	switch {
	case err == nil && reply.Ending == Declined:
		return "the model declined to reply to it", false
	case errors.Is(err, errTurnTooLong), errors.Is(err, ErrTooLong):
		return "it is more than the model or its server can take at once", true
	case err == nil, c.failure == nil:
		return "", false
	case !answered || server.passing() && (server.Status != http.StatusInternalServerError || !aboutFiles.MatchString(server.Text)):
		if _, outage := errors.AsType[*session.Outage](err); outage && !c.turn.LastAttempt() {
			return "", false
		}
		return "the model's server keeps failing on it", false
	case aboutPages.MatchString(server.Text):
		return "it has more pages than the model takes, counting the thread's other PDFs", true
	case aboutPassword.MatchString(server.Text):
		return "it is protected by a password", true
	}
	return "the model's server refused it; it may be damaged, or the model may not take such files", true
}

// suspects lists the sets of files to leave out, smallest first: each of the newest message
// that has any, then all of that message, then all.
func (r Request) suspects(singly bool) (sets [][]string) {
	var newest, all []string
	for _, m := range r.Messages {
		if len(m.Files) > 0 {
			newest = nil
		}
		for _, f := range m.Files {
			newest, all = append(newest, f.ID), append(all, f.ID)
		}
	}
	if len(all) == 0 {
		return nil
	}
	if singly && len(newest) <= mostSingled {
		sets = slices.Collect(slices.Chunk(newest, 1))
	}
	return slices.CompactFunc(append(sets, newest, all), slices.Equal)
}

// leaveOut makes the request anew, without some files.
func (c *conversation) leaveOut(ctx context.Context, ids []string) error {
	history, err := c.history(ctx)
	for _, e := range history {
		for i, q := range e.Quotes {
			if q.Media != nil && slices.Contains(ids, q.Media.ID) {
				e.Quotes[i].Source, e.Quotes[i].Media = q.Source+media.NotShown, nil
			}
		}
	}
	c.request.rebuild(history)
	return err
}
