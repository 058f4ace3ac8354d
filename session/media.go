package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/media"
	"github.com/countersign-dev/countersign/store"
)

// chunkSize keeps each record small, since backups and migrations read hundreds at a time.
const chunkSize = 48 << 10

// Media is an image or a PDF that came with a message. [Turn.ReadMedia] gives its bytes.
type Media struct {
	ID string `json:"id"`
	// Type is read from the bytes: image/png, image/jpeg, image/gif, image/webp or application/pdf.
	Type string `json:"type"`
	Size int    `json:"size"`
}

// The bytes have tables of their own, so that reading a history does not load them. A thread
// keeps only what one prompt can hold, and an agent is shown only what is kept.
var (
	storedFiles = store.Table[storedFile]("session.files")
	fileChunks  = store.Table[fileChunk]("session.file_chunks")
)

type storedFile struct {
	ID     string `json:"id"` // begins with its turn's key
	Thread string `json:"thread"`
	Size   int    `json:"size"`
	// Name and Message say who to tell what, if it is withdrawn.
	Name    string `json:"name"`
	Message string `json:"message"`
}

func (f storedFile) Key() string      { return f.ID }
func (f storedFile) Lock() store.Lock { return approvals.ThreadLock(f.Thread) }

type fileChunk struct {
	File   string `json:"file"`
	Thread string `json:"thread"`
	Offset int    `json:"offset"`
	Data   []byte `json:"data"`
}

func (c fileChunk) Key() string      { return fmt.Sprintf("%s/%09d", c.File, c.Offset) }
func (c fileChunk) Lock() store.Lock { return approvals.ThreadLock(c.Thread) }

func (f storedFile) put(tx *store.Tx, data []byte) {
	if old, found := storedFiles.Get(tx, f.ID); found { // from a turn that was cut off
		old.delete(tx)
	}
	storedFiles.Put(tx, f)
	for offset := 0; offset < f.Size; offset += chunkSize {
		fileChunks.Put(tx, fileChunk{f.ID, f.Thread, offset, data[offset:min(offset+chunkSize, f.Size)]})
	}
}

func (f storedFile) delete(tx *store.Tx) {
	storedFiles.Delete(tx, f)
	for offset := 0; offset < f.Size; offset += chunkSize {
		fileChunks.Delete(tx, fileChunk{File: f.ID, Thread: f.Thread, Offset: offset})
	}
}

// forgetFiles deletes the files of the turns up to and including through.
func forgetFiles(tx *store.Tx, threadID string, through uint64) {
	for _, f := range storedFiles.Scan(tx, store.Range{Prefix: threadID + "/", Before: turnKey(threadID, through+1)}) {
		f.delete(tx)
	}
}

// trimFiles deletes the oldest files of a thread, until the rest fit in one prompt.
func trimFiles(tx *store.Tx, threadID string) {
	size := 0
	for i, f := range storedFiles.Scan(tx, store.Range{Prefix: threadID + "/", Reverse: true}) {
		if size += f.Size; size > media.MaxBytes || i >= media.MaxFiles {
			f.delete(tx)
		}
	}
}

// hideMedia leaves in a history only the files that are still kept and that this agent reads.
// Another agent may have served the thread before.
func (t *Turn) hideMedia(tx *store.Tx, history []Entry) {
	var kept []storedFile
	for _, e := range history {
		for i, q := range e.Quotes {
			if q.Media == nil {
				continue
			}
			if kept == nil {
				kept = append([]storedFile{}, storedFiles.Scan(tx, store.Range{Prefix: t.place.Thread + "/"})...)
			}
			if !t.agent.reads(q.Media) || !slices.ContainsFunc(kept, func(f storedFile) bool { return f.ID == q.Media.ID }) {
				e.Quotes[i].Source, e.Quotes[i].Media = q.Source+media.NotShown, nil
			}
		}
	}
}

func (a Assignment) reads(m *Media) bool { return slices.Contains(a.Reads, media.KindOf(m.Type)) }

// ReadMedia returns the bytes of a file in the turn's [Turn.History], by its ID.
func (t *Turn) ReadMedia(ctx context.Context, id string) (data []byte, err error) {
	err = t.service.cfg.Store.View(ctx, func(tx *store.Tx) error {
		f, found := t.storedFile(tx, id)
		if !found {
			return errors.New("the thread has no such file")
		}
		data = make([]byte, 0, f.Size)
		for _, chunk := range fileChunks.Scan(tx, store.Range{Prefix: f.ID + "/"}) {
			data = append(data, chunk.Data...)
		}
		return nil
	})
	return data, err
}

// WithdrawMedia deletes files that the agent's model will not take, so that they cannot fail
// every later turn. Their senders are told, and are shown why as the server's own words.
func (t *Turn) WithdrawMedia(ctx context.Context, ids []string, why string) error {
	return t.update(ctx, func(tx *store.Tx, _ *thread) {
		notices := map[string][]string{}
		for _, id := range ids {
			if f, found := t.storedFile(tx, id); found {
				f.delete(tx)
				notices[f.Message] = append(notices[f.Message], cannotSee(f.Name, why))
			}
		}
		for message, lines := range notices {
			t.tellSender(tx, message, lines)
		}
	})
}

func (t *Turn) storedFile(tx *store.Tx, id string) (storedFile, bool) {
	f, found := storedFiles.Get(tx, id)
	return f, found && f.Thread == t.place.Thread
}
