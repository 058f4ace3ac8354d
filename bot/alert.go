package bot

import (
	"context"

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

// Alert sends a notice to the direct messages of all who hold any of roles.
func (in *Inbox) Alert(ctx context.Context, roles []string, text string) error {
	return alertJobs.Submit(ctx, in.store, alertLane, alertJob{in.store.NewID(), roles, text})
}

func (in *Inbox) deliverAlert(ctx context.Context, job *store.Job, j alertJob) error {
	in.readGroups(ctx, groupLife) // an idle bot's have lapsed
	people, err := view(ctx, in.store, func(tx *store.Tx) []identity.Person { return in.cfg.Directory().Holders(tx, j.Roles) })
	if err != nil {
		return err
	}
	for _, person := range people {
		if len(person.Accounts) == 0 {
			continue
		}
		to, err := in.w.direct(ctx, person.Accounts[0])
		if err == nil {
			err = (&courier{w: in.w, job: job, to: to}).postAll(ctx, j.ID, render.Notice(j.Text))
		}
		if hopeless(ctx, job, err) {
			in.w.log.Error("cannot alert an admin", "person", person.Name, "error", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
