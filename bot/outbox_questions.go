package bot

import (
	"cmp"
	"context"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

var (
	questions  = store.Table[question]("bot.inquiries")
	answerJobs = store.Queue[answerJob]("bot.answer")
)

// A question is an account's latest question about a request.
type question struct {
	requestJob
	Account identity.Account `json:"account"`
	// Chat is the asker's Slack account, if they asked with another, such as a sign-in.
	Chat identity.Account `json:"chat,omitempty"`
	// InThread is set if it was asked where the answer will appear.
	InThread bool `json:"in_thread,omitzero"`
	// Answered is set once the agent has begun to answer, which it may do in several parts.
	Answered bool `json:"answered,omitzero"`
}

func (q question) Key() string      { return q.Request + "/" + string(q.Account) }
func (q question) Lock() store.Lock { return approvals.ThreadLock(q.Thread) }

// announceQuestion tells the thread of r's newest question, ahead of the answer.
func (o *Outbox) announceQuestion(tx *store.Tx, r approvals.Request) {
	n := len(r.Questions)
	q := question{requestJob: requestJob{r.ID, r.Thread}, Account: r.Questions[n-1].Account}
	for _, person := range r.Deciders {
		if person.Name == r.Questions[n-1].Person && !slices.Contains(person.Accounts, q.Account) {
			q.Chat = first(person.Accounts)
		}
	}
	questions.Put(tx, q)
	noticeJobs.Add(tx, deliveryLane(r.Thread), noticeJob{ID: o.store.NewID(), Thread: r.Thread, Request: r.ID, Question: n})
}

// askedAt notes where a question that has just been accepted came from, and reports
// whether that is the request's own thread.
func askedAt(tx *store.Tx, d approvals.Decision, at location) bool {
	q, found := questions.Get(tx, question{requestJob: requestJob{Request: d.Request}, Account: d.Account}.Key())
	if q.InThread = found && at == locationOf(tx, q.Thread); q.InThread {
		questions.Put(tx, q)
	}
	return q.InThread
}

// An answerJob takes the agent's answer to a decider who asked from outside the thread.
type answerJob struct {
	question
	// Speech has only an ID if there will be no answer.
	Speech speechJob `json:"speech"`
}

func forwardAnswer(tx *store.Tx, asker identity.Account, request string, j speechJob) {
	q, found := questions.Get(tx, question{requestJob: requestJob{Request: request}, Account: asker}.Key())
	if !found || q.InThread {
		return
	}
	answerJobs.Add(tx, store.Lane{Lock: q.Lock(), Name: "answer/" + string(q.Account)}, answerJob{q, j})
	q.Answered = q.Answered || j.Markdown != ""
	questions.Put(tx, q)
}

// Unanswered implements [session.Door].
func (o *Outbox) Unanswered(tx *store.Tx, asker identity.Account, request string) {
	forwardAnswer(tx, asker, request, speechJob{ID: o.store.NewID()})
}

func (o *Outbox) deliverAnswer(ctx context.Context, job *store.Job, j answerJob) error {
	asker := cmp.Or(j.Chat, j.Account)
	if j.Speech.Markdown == "" {
		notice := render.Notice("The agent did not answer your question about request " + j.Request + ". Ask again, or deny with a reason.")
		return o.giveUp(ctx, job, "a notice", j.Thread, o.postDirect(ctx, job, asker, j.Speech.ID, notice))
	}
	thread, err := view(ctx, o.store, func(tx *store.Tx) location { return locationOf(tx, j.Thread) })
	if err != nil {
		return err
	}
	allowed, err := o.w.mayRead(ctx, asker, thread.Channel)
	if err != nil && !shouldGiveUp(ctx, job, err) {
		return err
	}
	about := "The agent has answered your question about request " + j.Request
	id, opening := j.Speech.ID+".withheld", about+". The answer stays in the private conversation that the request came from. If you cannot decide without it, deny with a reason."
	var parts []render.Message
	if allowed {
		id, opening, parts = j.Speech.ID, about+":", j.Speech.posts()
	}
	if !j.Answered {
		parts = slices.Concat(render.Notice(opening), parts)
	}
	return o.giveUp(ctx, job, "an answer", j.Thread, o.postDirect(ctx, job, asker, id, parts))
}
