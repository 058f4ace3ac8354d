package session_test

import (
	"bytes"
	"context"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/media"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

func (*stage) Open(context.Context, session.File) (string, error) { return "", media.ErrNotText }

// Download gives a PDF of the size that is asked for.
func (*stage) Download(_ context.Context, file session.File) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(pdfOf(file.Size))), nil
}

func (s *stage) Whisper(_ *store.Tx, _ session.Message, text string) { s.told.Store(&text) }

func pdfOf(size int) []byte { return bytes.Repeat([]byte("%PDF-1.7\n"), size/9+1)[:size] }

func TestAThreadKeepsTenMiBOfFilesForItselfAlone(t *testing.T) {
	s := newStage(t)
	s.assign(session.Assignment{Name: "First", Reads: []string{"pdf"}})
	send := func(files ...session.File) (shown []session.Quote) {
		s.turn("a", "look", func(ctx context.Context, turn *session.Turn) {
			history, err := turn.History(ctx)
			assert.NoError(t, err)
			for _, e := range history {
				shown = append(shown, e.Quotes...)
			}
			shown = slices.DeleteFunc(shown, func(q session.Quote) bool { return q.Media == nil })
			for _, q := range shown {
				data, err := turn.ReadMedia(ctx, q.Media.ID)
				assert.NoError(t, err)
				assert.True(t, bytes.Equal(pdfOf(q.Media.Size), data))
			}
		}, files...)
		return shown
	}
	require.Len(t, send(session.File{Name: "old", Size: 100}), 1)
	shown := send(session.File{Name: "large", Size: 10 << 20}, session.File{Name: "extra", Size: 9})
	require.Len(t, shown, 1)
	assert.Equal(t, "large", shown[0].Title)
	assert.Contains(t, *s.told.Load(), `"extra": the images and PDFs of one message can be at most 10 MiB together`)

	s.turn("b", "hi", func(ctx context.Context, turn *session.Turn) {
		_, err := turn.ReadMedia(ctx, shown[0].Media.ID)
		assert.ErrorContains(t, err, "no such file")
	})
}
