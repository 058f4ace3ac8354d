package bot

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// A messageReader passes what people and listed services write to sessions.
type messageReader struct {
	w         *Workspace
	store     *store.Store
	sessions  *session.Service
	directory func() *identity.Directory
	approvals *approvals.Service
	people    *directorySync
	gaps      *gapTracker

	replies  cache[string] // by thread, the newest reply without a mention
	botUsers cache[bool]   // whether an account is a bot's
}

func (mr *messageReader) parse(m message, late bool) (task, error) {
	if mr.fromService(m) {
		return task{channel: m.Channel, run: func(ctx context.Context, canRetry bool) error { return mr.receiveAlert(ctx, m, canRetry) }}, nil
	}
	typed, err := mr.read(m)
	if err != nil {
		return task{}, err
	}
	thread := m.Channel + "/" + m.thread().Root
	from := sender{typed.Sender, location{m.Channel, m.ThreadTS}, digestOf([]byte(m.Channel + "/" + m.TS))}
	return task{channel: m.Channel, sender: from, isNo: session.Stops(typed), run: func(ctx context.Context, canRetry bool) error {
		if !typed.ToBot && m.TS > mr.replies.peek(thread) {
			mr.replies.put(thread, m.TS)
		}
		if err := mr.receive(ctx, m.thread(), typed, m.files(), canRetry); err != nil || !typed.ToBot {
			return err
		}
		// Replies that overtook this message may have found no session. If it is late,
		// another process may have been the one to see them.
		if (late || mr.replies.peek(thread) > m.TS) && mr.mayHaveStanding(ctx, m.thread(), typed) {
			return mr.gaps.catchUpThread(ctx, m.thread())
		}
		return nil
	}}, nil
}

// stopPressed takes a press of Slack's stop button as a typed stop, so that it passes the
// same check of standing and counts once. m is where, when and by whom it was pressed.
func (mr *messageReader) stopPressed(m message) (task, error) {
	if !m.wellFormed() || m.ThreadTS == "" {
		return task{}, errMalformed
	}
	// It is no Reply, because a private refusal would not show in a thread without replies.
	stop := session.Message{ID: m.TS, Channel: m.Channel, Sender: identity.Account(m.User), Text: "stop", ToBot: true}
	return task{channel: m.Channel, run: func(ctx context.Context, canRetry bool) error {
		err := mr.receive(ctx, m.thread(), stop, nil, canRetry)
		if err == nil && mr.mayHaveStanding(ctx, m.thread(), stop) {
			go mr.w.clearAgentStatus(ctx, m.thread()) // a crash may have left it on
		}
		return err
	}}, nil
}

// read returns m as sessions take it, less its address and its files, or why they do not take it.
func (mr *messageReader) read(m message) (session.Message, error) {
	if err := m.notFromPerson(); err != nil {
		return session.Message{}, err
	}
	typed := mr.w.parseText(m)
	switch {
	case m.Edited != nil || m.User == mr.w.self:
		return typed, ignored("it is an edit, or our own")
	case !m.wellFormed():
		return typed, errMalformed
	case !typed.ToBot && !typed.Reply:
		return typed, ignored("it is not addressed to the bot")
	}
	typed.Quotes, typed.MoreFiles = m.quotes(), max(len(m.allFiles())-maxFiles, 0)
	return typed, nil
}

func (mr *messageReader) receive(ctx context.Context, at location, m session.Message, files []file, canRetry bool) error {
	var known, lost bool
	err := mr.store.View(ctx, func(tx *store.Tx) error {
		m.Address, lost = mr.w.address(tx, at), sentBeforeRestore(tx, m.ID)
		if !m.ToBot {
			_, known = session.ThreadAt(tx, m.Address)
		}
		return nil
	})
	if err != nil || !m.ToBot && !known {
		return err
	}
	if lost {
		mr.w.log.Warn("a message from before the restore is ignored, as it may have been acted on", "channel", at.Channel, "ts", m.ID)
		return nil
	}
	if session.Decides(m) {
		m.Confirm, m.Sent = mr.people.confirmUnlessStranger(canRetry && m.ToBot), timeOf(m.ID)
		m.Answer = func(tx *store.Tx, d approvals.Decision, ruling approvals.Ruling) string {
			return answerTyped(tx, mr.approvals, d, ruling, whereToAnswer(tx, m))
		}
	} else if err := mr.people.refreshSender(ctx, m.Sender); err != nil && canRetry && m.ToBot {
		return err
	}
	if slices.ContainsFunc(files, file.isStub) && !mr.mayHaveStanding(ctx, at, m) {
		files = slices.Clone(files)
		for i := range files {
			files[i].Access = "" // so Slack is not asked about it
		}
	}
	if m.Files, err = mr.w.describeFiles(ctx, files); err != nil && canRetry && !session.Stops(m) {
		return err
	}
	return mr.sessions.Receive(ctx, m)
}

// mayHaveStanding is false if m's sender is known to have none, and so is worth no call to Slack.
func (mr *messageReader) mayHaveStanding(ctx context.Context, at location, m session.Message) bool {
	has, err := view(ctx, mr.store, func(tx *store.Tx) bool {
		m.Address = mr.w.address(tx, at)
		return mr.sessions.HasStanding(tx, m)
	})
	return has || err != nil
}

// timeOf returns when Slack gave a message its timestamp, or now if Slack's clock is ahead.
func timeOf(ts string) time.Time {
	seconds, _ := strconv.ParseFloat(ts, 64) // a well-formed message has a number
	return time.UnixMicro(min(int64(seconds*1e6), time.Now().UnixMicro()))
}
