package rig

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

// PNG is a black image.
func PNG(name string, width, height int) slacksim.File {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))) // a buffer cannot fail
	return slacksim.File{Name: name, Mimetype: "image/png", Content: data.Bytes()}
}

// PDF is a document of blank pages, without the index that readers can do without.
func PDF(name string, pages int) slacksim.File {
	var kids, objects strings.Builder
	for i := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", i+3)
		fmt.Fprintf(&objects, "%d 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] >> endobj\n", i+3)
	}
	return slacksim.File{Name: name, Mimetype: pdfType, Content: fmt.Appendf(nil,
		"%%PDF-1.4\n1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj\n2 0 obj << /Type /Pages /Kids [%s] /Count %d >> endobj\n%strailer << /Root 1 0 R >>\n%%%%EOF\n",
		&kids, pages, &objects)}
}

// Padded gives a file a size, with bytes at its end that readers pass over.
func Padded(f slacksim.File, size int) slacksim.File {
	f.Content = append(bytes.Clone(f.Content), bytes.Repeat([]byte{' '}, size-len(f.Content))...)
	return f
}

// Send mentions the bot with files, in a new thread of [Channel].
func (r *Rig) Send(user, text string, files ...slacksim.File) *Thread {
	r.t.Helper()
	return r.Say(slacksim.Post{User: user, Channel: Channel, Text: r.Mention(text), Files: files})
}

// Send mentions the bot with files, in the thread.
func (th *Thread) Send(user, text string, files ...slacksim.File) {
	th.rig.t.Helper()
	th.rig.Say(slacksim.Post{User: user, Channel: th.Root.Channel, Thread: th.Root.TS, Text: th.rig.Mention(text), Files: files})
}
