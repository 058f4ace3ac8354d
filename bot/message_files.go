package bot

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign-dev/countersign/session"
)

// maxFileRead is more than a session keeps, so that it can say it cut the text.
const maxFileRead = 256 << 10

// Open implements [session.Door]. Its errors are for the agent to read.
func (o *Outbox) Open(ctx context.Context, file session.File) (string, error) {
	switch {
	case !o.files:
		return "", errors.New("reading files is turned off")
	case !isText(file.Type):
		return "", errors.New("it is not text")
	case !o.w.isFileURL(file.Locator):
		return "", errors.New("it is not stored in Slack")
	}
	data, err := o.w.download(ctx, file)
	if err != nil {
		o.w.log.Warn("cannot download a file; does the app have the scope files:read?", "error", err)
		return "", errors.New("it could not be downloaded")
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("it is not text")
	}
	return string(data), nil
}

func isText(mimetype string) bool {
	kind, subtype, _ := strings.Cut(mimetype, "/")
	return kind == "text" || kind == "application" && slices.Contains([]string{"json", "xml", "yaml", "x-yaml", "sql", "x-sh", "toml"}, subtype)
}

// isFileURL reports whether a link may be sent the bot's token. A file can point anywhere,
// the Web API included, where fetching it would be a call in the bot's name.
func (w *Workspace) isFileURL(link string) bool {
	file, err := url.Parse(link)
	api, _ := url.Parse(w.credentials.APIURL)
	if err != nil || file.Scheme != api.Scheme {
		return false
	}
	// A stand-in on this machine has only one address for both.
	ip, _ := netip.ParseAddr(api.Hostname())
	standIn := ip.IsLoopback() || api.Hostname() == "localhost"
	isMethod := path.Dir(path.Clean(file.Path)) == path.Clean(api.Path)
	return file.Host == "files."+api.Host || standIn && file.Host == api.Host && !isMethod
}

func (w *Workspace) download(ctx context.Context, file session.File) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.Locator, nil)
	if err != nil {
		return nil, err
	}
	response, err := tokenClient{w}.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && file.Type != "text/html" {
		return nil, errors.New("the answer was Slack's sign-in page")
	}
	asUTF8 := unicode.BOMOverride(unicode.UTF8.NewDecoder())
	return io.ReadAll(transform.NewReader(io.LimitReader(response.Body, maxFileRead), asUTF8))
}
