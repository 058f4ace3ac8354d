package anthropic_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

// files returns the request's images and PDFs, or why the API would refuse one.
func (r request) files() (files []rig.PromptFile, _ error) {
	for _, b := range r.blocks() {
		if b.Source == nil {
			continue
		}
		if b.Source.Type != "base64" || (b.Type == "document") != (b.Source.MediaType == "application/pdf") {
			return nil, errors.New("a file is in the wrong kind of block")
		}
		file, err := rig.ReadPromptFile(b.Source.MediaType, b.Source.Data)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func TestImagesAndPDFsAreBlocksThatStayInTheCache(t *testing.T) {
	t.Parallel()
	s := newServer(t, func(r request, a *reply) {
		if files, err := r.files(); err != nil {
			a.fail(400, "invalid_request_error", err.Error())
		} else {
			a.say(fmt.Sprintf("%d files in %d messages.", len(files), len(r.Messages)))
		}
	})
	r := s.bot(t, "reads: [images, pdf]")
	image, pdf := rig.PNG("a.png", 9, 9), rig.PDF("b.pdf", 1)
	thread := r.Send(rig.Support1, "look", image, pdf)
	thread.Wait(rig.Agent, "2 files in 1 messages.")
	first := s.newest()

	thread.Send(rig.Support1, "and this", rig.PDF("book.pdf", 101))
	thread.Wait(rig.Agent, "2 files in 3 messages.")
	r.Told(rig.Support1, `"book.pdf": it has more pages`)
	files, err := s.newest().files()
	require.NoError(t, err)
	assert.Equal(t, []rig.PromptFile{{Type: "image/png", Data: image.Content}, {Type: "application/pdf", Data: pdf.Content}}, files)
	assert.Equal(t, len(first.blocks()), s.newest().cached)
}
