package bot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign-dev/countersign/internal/media"
	"github.com/countersign-dev/countersign/session"
)

const (
	maxFiles = 10 // of one message
	// maxFileText is more than a session keeps, so that it can say it cut the text.
	maxFileText = 65 << 10
)

// A file is Slack's description of an upload.
type file struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Mimetype string `json:"mimetype"`
	Size     int    `json:"size"`
	URL      string `json:"url_private"`
	External bool   `json:"is_external"`
	Access   string `json:"file_access"`
}

// isStub is true in Slack Connect, where a message gives only a file's ID.
func (f file) isStub() bool { return f.Access == "check_file_info" }

// allFiles returns m's own files, and then those of the messages that it shares.
func (m message) allFiles() []file {
	files := decodeLenient[[]file](m.Files)
	for _, a := range decodeLenient[[]attachment](m.Attachments) {
		files = append(files, a.Files...)
	}
	return files
}

func (m message) files() []file {
	files := m.allFiles()
	return files[:min(len(files), maxFiles)]
}

// moreFiles tells the agent of those that files leaves out.
func (m message) moreFiles() string {
	if n := len(m.allFiles()); n > maxFiles {
		return fmt.Sprintf("a message's %d files, of which all but the first %d were left out", n, maxFiles)
	}
	return ""
}

// describeFiles asks Slack about each stub. It returns every file even with an error, which
// means that asking again may give more.
func (w *Workspace) describeFiles(ctx context.Context, files []file) (described []session.File, failure error) {
	for _, f := range files {
		if f.isStub() && failure == nil {
			if whole, err := w.fileInfo(ctx, f.ID); err == nil {
				f = whole
			} else if !permanent(err) {
				failure = err
			}
		}
		if f.External { // its address is its sender's choice
			f.URL = ""
		}
		described = append(described, session.File{Name: cmp.Or(f.Name, f.ID), Type: f.Mimetype, Locator: f.URL, Size: f.Size})
	}
	return described, failure
}

var (
	errFilesOff      = errors.New("reading files is turned off")
	errNotDownloaded = errors.New("it could not be downloaded; if that goes on, the Slack app may lack the scope files:read")
)

// Open implements [session.Door]. Its errors are for the agent and the sender to read.
func (o *Outbox) Open(ctx context.Context, file session.File) (string, error) {
	switch {
	case !o.files:
		return "", errFilesOff
	case file.Type == "" && file.Locator == "":
		return "", errors.New("it is deleted or hidden, or Slack would not describe it")
	case !isText(file.Type):
		return "", media.ErrNotText
	}
	body, err := o.Download(ctx, file)
	if err != nil {
		return "", err
	}
	defer body.Close()
	asUTF8 := unicode.BOMOverride(unicode.UTF8.NewDecoder())
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(body, asUTF8), maxFileText))
	if err != nil {
		o.w.log.Warn("a file's download broke off", "error", err)
		return "", media.ErrBrokeOff
	} else if bytes.IndexByte(data, 0) >= 0 {
		return "", media.ErrNotText
	}
	return string(data), nil
}

// Download gives a session the bytes of an image or a PDF. Its errors are like those of [Outbox.Open].
func (o *Outbox) Download(ctx context.Context, file session.File) (io.ReadCloser, error) {
	switch {
	case !o.files:
		return nil, errFilesOff
	case !o.w.isFileURL(file.Locator):
		return nil, errors.New("it is not stored in Slack")
	}
	body, err := o.w.download(ctx, file)
	if err != nil {
		o.w.log.Warn("cannot download a file; does the app have the scope files:read?", "error", err)
		return nil, errNotDownloaded
	}
	return body, nil
}

func isText(mimetype string) bool {
	kind, subtype, _ := strings.Cut(mimetype, "/")
	return kind == "text" || kind == "application" && slices.Contains([]string{"json", "x-ndjson", "xml", "yaml", "x-yaml", "sql", "x-sh", "toml", "javascript"}, subtype)
}
