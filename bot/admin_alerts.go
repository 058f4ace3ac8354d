package bot

import (
	"context"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

var (
	alertJobs = store.Queue[alertJob]("bot.alert")
	alertLane = store.Lane{Lock: "bot/people", Name: "alerts"}
)

type alertJob struct {
	ID    string   `json:"id"`
	Roles []string `json:"roles"`
	Text  string   `json:"text"`
}

// adminAlerts sends notices to the direct messages of a role's holders.
type adminAlerts struct {
	w         *Workspace
	store     *store.Store
	directory func() *identity.Directory
	admins    func() []string
	groups    *groupSync
}

func (a *adminAlerts) send(ctx context.Context, roles []string, text string) error {
	return alertJobs.Submit(ctx, a.store, alertLane, alertJob{a.store.NewID(), roles, text})
}

func (a *adminAlerts) pauseChanged(tx *store.Tx, news string) {
	alertJobs.Add(tx, store.Lane{Lock: approvals.PauseLock, Name: "alerts"}, alertJob{a.store.NewID(), a.admins(), news})
}

func (a *adminAlerts) deliver(ctx context.Context, job *store.Job, j alertJob) error {
	_ = a.groups.refreshIfOverdue(ctx) // failing that, the last known members are told
	people, err := view(ctx, a.store, func(tx *store.Tx) []identity.Person { return a.directory().Holders(tx, j.Roles) })
	if err != nil {
		return err
	}
	for _, person := range people {
		if len(person.Accounts) == 0 {
			continue
		}
		err := postDirect(ctx, a.w, a.store, job, person.Accounts[0], j.ID, render.Notice(j.Text))
		if shouldGiveUp(ctx, job, err) {
			a.w.log.Error("cannot alert an admin", "person", person.Name, "error", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
