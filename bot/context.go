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
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

const (
	earlierTimeout = 20 * time.Second
	// maxFileRead is more than a session keeps, so that it can say it cut the text.
	maxFileRead = 256 << 10
	// maxEarlierFile keeps one file from crowding out the talk around it.
	maxEarlierFile = 8 << 10
)

// Earlier implements [session.Door].
func (o *Outbox) Earlier(ctx context.Context, in session.Place, before string) ([]session.Quote, error) {
	ctx, cancel := context.WithTimeout(ctx, earlierTimeout)
	defer cancel()
	at, err := view(ctx, o.store, func(tx *store.Tx) spot { return locate(tx, in.Address) })
	if err != nil {
		return nil, err
	}
	var earlier []message
	for m, err := range o.w.messages(ctx, at, "") {
		if err != nil {
			return nil, err
		}
		if m.TS >= before {
			break
		}
		// What a person said to the bot goes through the check of standing or not at all.
		if toBot := m.notTyped() == nil && o.w.typed(m).ToBot; !toBot && m.User != o.w.self && m.Subtype != "assistant_app_thread" {
			earlier = append(earlier, m)
		}
	}
	return o.quote(ctx, earlier), nil
}

// quote gives each message and then its files, of which only the newest are read.
func (o *Outbox) quote(ctx context.Context, earlier []message) (quotes []session.Quote) {
	filesLeft := 0
	for _, m := range earlier {
		filesLeft += len(m.files())
	}
	for _, m := range earlier {
		q := session.Quote{Source: "an earlier message from an app or bot", Message: m.TS, Text: lines(append([]string{o.w.typed(m).Text}, m.attached()...)...)}
		if m.notTyped() == nil {
			q.Source, q.Account = "an earlier message", identity.Account(m.User)
		}
		if q.Text != "" {
			quotes = append(quotes, q)
		}
		for _, file := range m.files() {
			text, err := "", errors.New("there are too many newer ones")
			if filesLeft--; filesLeft < maxFiles {
				text, err = o.Open(ctx, file)
			}
			q.Source, q.Title, q.Text = "an earlier file", file.Name, text
			if err != nil {
				q.Source += " that was not read: " + err.Error()
			} else if len(text) > maxEarlierFile {
				q.Source, q.Text = q.Source+", cut short for size", strings.ToValidUTF8(text[:maxEarlierFile], "")
			}
			quotes = append(quotes, q)
		}
		if more := m.moreFiles(); more != "" {
			quotes = append(quotes, session.Quote{Source: more, Message: m.TS})
		}
	}
	return quotes
}

// Open implements [session.Door]. Its errors are for the agent to read.
func (o *Outbox) Open(ctx context.Context, file session.File) (string, error) {
	switch {
	case !o.files:
		return "", errors.New("reading files is turned off")
	case !isText(file.Type):
		return "", errors.New("it is not text")
	case !o.w.hosts(file.Locator):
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

// hosts reports whether a link may be sent the bot's token. A file can point anywhere,
// the Web API included, where fetching it would be a call in the bot's name.
func (w *Workspace) hosts(link string) bool {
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
	response, err := bearer{w}.Do(request)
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
