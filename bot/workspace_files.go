package bot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"

	"github.com/countersign-dev/countersign/session"
)

// maxRedirects is the most redirects of a file's download, among Slack's own hosts.
const maxRedirects = 5

func (w *Workspace) fileInfo(ctx context.Context, id string) (f file, err error) {
	err = w.call(ctx, limit{name: "files.info"}, func() error {
		info, _, _, err := w.api.GetFileInfoContext(ctx, id, 1, 1)
		if err == nil {
			f = file{ID: id, Name: info.Name, Mimetype: info.Mimetype, Size: info.Size, URL: info.URLPrivate, External: info.IsExternal}
		}
		return err
	})
	return f, err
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
	if ip, _ := netip.ParseAddr(api.Hostname()); ip.IsLoopback() || api.Hostname() == "localhost" {
		return file.Host == api.Host && path.Dir(path.Clean(file.Path)) != path.Clean(api.Path)
	}
	// Such as files.slack.com/files-pri/…, which on Enterprise Grid leads on to files-origin.slack.com.
	return strings.HasSuffix(file.Host, "."+api.Host) && strings.HasPrefix(path.Clean(file.Path), "/files-")
}

// isSlackCDN reports whether a link is one of Slack's signed addresses, which need no token.
func isSlackCDN(link *url.URL) bool {
	host := "." + link.Host
	return link.Scheme == "https" && (strings.HasSuffix(host, ".slack-edge.com") || strings.HasSuffix(host, ".slack-files.com"))
}

// followWithinSlack decides anew at each redirect whether the token goes along.
func (w *Workspace) followWithinSlack(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Authorization")
	switch {
	case len(earlier) > maxRedirects:
		return errors.New("it redirects too often")
	case w.isFileURL(next.URL.String()):
		next.Header.Set("Authorization", "Bearer "+w.credentials.BotToken) //nolint:gosec // only for Slack's own file hosts
	case !isSlackCDN(next.URL):
		return fmt.Errorf("it redirects to %s, which is not where Slack keeps files", next.URL.Host)
	}
	return nil
}

// download takes a file that has passed isFileURL.
func (w *Workspace) download(ctx context.Context, file session.File) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.Locator, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+w.credentials.BotToken)
	client := *w.http
	client.CheckRedirect = w.followWithinSlack
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // a signed address must stay out of the log
	}
	switch {
	case response.StatusCode != http.StatusOK:
		err = errors.New(response.Status)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && file.Type != "text/html":
		err = errors.New("the answer was Slack's sign-in page")
	default:
		return response.Body, nil
	}
	response.Body.Close()
	return nil, err
}
