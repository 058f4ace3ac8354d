package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/countersign-dev/countersign/internal/media"
	"github.com/countersign-dev/countersign/internal/memory"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// storingCopies is how often a file is in memory between its download and its commit.
const storingCopies = 4

var errNoRoomForFile = fmt.Errorf("the images and PDFs of one message can be at most %d MiB together", media.MaxBytes>>20)

// A File came with a message. Only its door can open it.
type File struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Locator string `json:"locator"`
	// Size is what the door expects, in bytes, or zero.
	Size int `json:"size,omitzero"`
}

// A downloader is a [Door] that gives a file's bytes as they are. Only such a door can bring
// images and PDFs.
type downloader interface {
	Download(ctx context.Context, file File) (io.ReadCloser, error)
}

// A fileReader reads the files of one turn.
type fileReader struct {
	*Turn
	count, size int      // of the images and PDFs that it has stored
	unseen      []string // what the sender is to be told
	err         error    // of the store, which says nothing of a file
}

// attached returns the message's quotes, and one more for each of its files.
func (r *fileReader) attached(ctx context.Context) []Quote {
	texts, stored := slices.Clone(r.input.Quotes), []Quote(nil)
	room := maxAttached
	for _, q := range texts {
		room -= len(q.Text)
	}
	for _, file := range r.input.Unread.Files {
		q := Quote{Source: "an attached file", Title: file.Name}
		var err error
		if q.Text, err = r.service.cfg.Door.Open(ctx, file); errors.Is(err, media.ErrNotText) {
			q.Media, err = r.store(ctx, file)
		}
		switch {
		case q.Media != nil:
			stored = append(stored, q)
			continue
		case err != nil:
			r.notRead(&q, err)
		case room <= 0:
			r.unseen = append(r.unseen, cannotSee(file.Name, tooMuchText))
		case len(q.Text) > room:
			r.unseen = append(r.unseen, fmt.Sprintf("The agent sees only the start of %.80q: %s.", file.Name, tooMuchText))
		}
		texts, room = append(texts, q), room-len(q.Text)
	}
	return append(fit(texts, maxAttached), stored...)
}

// earlier stores the images and PDFs among a thread's earlier files, newest first.
func (r *fileReader) earlier(ctx context.Context, quotes []Quote) {
	for i, q := range slices.Backward(quotes) {
		if q.File == nil {
			continue
		}
		var err error
		if quotes[i].Media, err = r.store(ctx, *q.File); err != nil {
			r.notRead(&quotes[i], err)
		}
	}
}

func (r *fileReader) notRead(q *Quote, why error) {
	q.Source += " that was not read: " + why.Error()
	r.unseen = append(r.unseen, cannotSee(q.Title, why.Error()))
}

// store keeps a file that is not text, if the agent can read it.
func (r *fileReader) store(ctx context.Context, file File) (*Media, error) {
	const owner = "files"
	door, downloads := r.service.cfg.Door.(downloader)
	if !downloads || len(r.agent.Reads) == 0 {
		return nil, media.ErrNotText
	}
	ctx, hold := memory.ForAnswer(ctx)
	defer hold.Release()
	// The wait for memory comes first, so that it uses up none of the download's time.
	if err := hold.Grow(ctx, owner, storingCopies*min(file.Size, media.MaxBytes)); err != nil {
		return nil, err
	}
	body, err := door.Download(ctx, file)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, mediaType, err := media.Read(memory.Reader(ctx, owner, body), file.Type, r.agent.Reads)
	if err != nil {
		return nil, err
	} else if r.size+len(data) > media.MaxBytes || r.count == media.MaxFiles {
		return nil, errNoRoomForFile
	} else if err := hold.Grow(ctx, owner, storingCopies*len(data)); err != nil {
		return nil, err
	}
	// The ID is the same when the turn runs again. It counts down, so that what was read first is kept longest.
	id := fmt.Sprintf("%s%02d", turnKey(r.place.Thread, r.input.Turn), media.MaxFiles-r.count)
	stored := storedFile{ID: id, Thread: r.place.Thread, Size: len(data), Name: file.Name, Message: r.input.Message}
	if err := r.update(ctx, func(tx *store.Tx, _ *thread) { stored.put(tx, data) }); err != nil {
		r.err = err
		return nil, err
	}
	r.count, r.size = r.count+1, r.size+len(data)
	return &Media{ID: id, Type: mediaType, Size: len(data)}, nil
}

// finish belongs in the transaction that marks the files as read, so that it happens once.
func (r *fileReader) finish(tx *store.Tx) {
	if r.count > 0 {
		trimFiles(tx, r.place.Thread)
		// The server cannot read these files, so any value that it finds nowhere else may come from one.
		provenance.NoteUnwatched(tx, r.place.Thread)
	}
	lines := slices.Clone(r.unseen)
	if more := r.input.Unread.MoreFiles; more > 0 {
		lines = append(lines, fmt.Sprintf("The agent cannot see the last %d of your files: it reads only %d of a message.", more, len(r.input.Unread.Files)))
	}
	if len(lines) > 0 {
		r.tellSender(tx, r.input.Message, append(lines, "This agent reads "+media.Describe(r.agent.Reads)+"."))
	}
}
