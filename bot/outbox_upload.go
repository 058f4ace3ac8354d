package bot

import (
	"context"
	"errors"
	"net/url"

	"github.com/slack-go/slack"
)

const (
	uploadURLMethod      = "files.getUploadURLExternal"
	completeUploadMethod = "files.completeUploadExternal"
)

// upload shares a file unless an earlier attempt did. A file takes no tag, so its name must be
// that of no other. Nobody sees one whose upload was not completed. A quick retry can share a
// file twice, if Slack does not show the first one yet.
func (c *poster) upload(ctx context.Context, name, content string) error {
	if c.job.Rerun() {
		if found, err := c.find(ctx, name); err != nil || len(found) > 0 {
			return err
		}
	}
	var place *slack.GetUploadURLExternalResponse
	err := c.w.call(ctx, limit{name: uploadURLMethod}, func() (err error) {
		place, err = c.w.api.GetUploadURLExternalContext(ctx, slack.GetUploadURLExternalParameters{FileName: name, FileSize: len(content)})
		return err
	})
	if err != nil {
		return err
	}
	// The library sends the token to no host but Slack's.
	err = c.w.api.UploadToURL(ctx, slack.UploadToURLParameters{UploadURL: place.UploadURL, Filename: name, Content: content})
	if withAddress, is := errors.AsType[*url.Error](err); is {
		return withAddress.Err // a signed address must stay out of the log
	} else if err != nil {
		return err
	}
	return c.w.call(ctx, limit{name: completeUploadMethod}, func() error {
		if err := c.job.Confirm(ctx); err != nil {
			return err
		}
		_, err := c.w.api.CompleteUploadExternalContext(ctx, slack.CompleteUploadExternalParameters{
			Files: []slack.FileSummary{{ID: place.FileID, Title: name}}, Channel: c.to.Channel, ThreadTimestamp: c.to.Root,
		})
		return err
	})
}
