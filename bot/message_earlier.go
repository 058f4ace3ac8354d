package bot

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/media"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

const (
	earlierTimeout = 20 * time.Second
	// maxEarlierFile keeps one file from crowding out the talk around it.
	maxEarlierFile = 8 << 10
	// maxEarlierText is how much of a thread's newest text is kept while it is read. A session takes less.
	maxEarlierText = 64 << 10
)

// Earlier implements [session.Door].
func (o *Outbox) Earlier(ctx context.Context, in session.Place, before string) ([]session.Quote, error) {
	ctx, cancel := context.WithTimeout(ctx, earlierTimeout)
	defer cancel()
	at, err := view(ctx, o.store, func(tx *store.Tx) location { return locate(tx, in.Address) })
	if err != nil {
		return nil, err
	}
	var earlier earlierMessages
	for m, err := range o.w.messages(ctx, at, "", ordinary) {
		if err != nil {
			return nil, err
		}
		if m.TS >= before {
			break
		}
		// What a person said to the bot goes through the check of standing or not at all.
		if toBot := m.notFromPerson() == nil && (isDirect(at.Channel) || o.w.parseText(m).ToBot); !toBot && m.User != o.w.self && m.Subtype != "assistant_app_thread" {
			earlier.add(o.earlierMessage(m))
		}
	}
	return o.quote(ctx, earlier.all), nil
}

// An earlierMessage is the little of a message that is quoted.
type earlierMessage struct {
	session.Quote
	files     []file
	moreFiles string
}

func (o *Outbox) earlierMessage(m message) earlierMessage {
	q := session.Quote{Source: "an earlier message from an app or bot", Message: m.TS, Text: o.w.parseText(m).Text}
	for _, attached := range m.attached() {
		if attached.Source != attachmentSource {
			q.Text = lines(q.Text, "["+attached.Source+"]")
		}
		q.Text = lines(q.Text, attached.Text)
	}
	if m.notFromPerson() == nil {
		q.Source, q.Account = "an earlier message", identity.Account(m.User)
	}
	return earlierMessage{q, slices.Clone(m.files()), m.moreFiles()}
}

// earlierMessages keeps the text of the first message and of the newest. Those between keep
// only their places, so that the session can say how many it left out.
type earlierMessages struct {
	all    []earlierMessage
	oldest int // the oldest after the first that has its text, or zero
	size   int // of the text from there on
}

func (e *earlierMessages) add(m earlierMessage) {
	if m.Text == "" && len(m.files) == 0 {
		return
	}
	if e.all = append(e.all, m); len(e.all) == 1 {
		return
	}
	e.oldest, e.size = max(e.oldest, 1), e.size+len(m.Text)
	for ; e.size-len(e.all[e.oldest].Text) >= maxEarlierText; e.oldest++ {
		if old := &e.all[e.oldest]; old.Text != "" {
			e.size -= len(old.Text)
			old.Text = "[left out for size]"
		}
	}
}

// quote gives each message and then its files, of which only the newest are read.
func (o *Outbox) quote(ctx context.Context, earlier []earlierMessage) (quotes []session.Quote) {
	filesLeft := 0
	for _, m := range earlier {
		filesLeft += len(m.files)
	}
	for _, m := range earlier {
		q := m.Quote
		if q.Text != "" {
			quotes = append(quotes, q)
		}
		files, _ := o.w.describeFiles(ctx, m.files) // Open says which could not be described
		for _, file := range files {
			text, err := "", errors.New("there are too many newer ones")
			if filesLeft--; filesLeft < maxFiles {
				text, err = o.Open(ctx, file)
			}
			q.Source, q.Title, q.Text, q.File = "an earlier file", file.Name, text, nil
			if errors.Is(err, media.ErrNotText) {
				q.File = &file
			} else if err != nil {
				q.Source += " that was not read: " + err.Error()
			} else if len(text) > maxEarlierFile {
				q.Source, q.Text = q.Source+", cut short for size", strings.ToValidUTF8(text[:maxEarlierFile], "")
			}
			quotes = append(quotes, q)
		}
		if m.moreFiles != "" {
			quotes = append(quotes, session.Quote{Source: m.moreFiles, Message: m.Message})
		}
	}
	return quotes
}
