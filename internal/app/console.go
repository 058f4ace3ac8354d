package app

import (
	"context"
	"net/http"

	"github.com/countersign-dev/countersign/internal/door/console"
)

// wireConsole is needed with or without a console, which a reload can turn on or off.
func (a *App) wireConsole() http.Handler {
	return console.New(console.Config{
		Store: a.store, Approvals: a.requests, Vet: a.inbox.Vet, Confirm: a.inbox.Confirm, Logger: a.log,
		Settings: func(ctx context.Context) console.Settings {
			a.reload(ctx, false) // as for a delivery: a right that was just taken away is gone
			s := a.current.Load()
			return console.Settings{
				Console: s.config.Console, Directory: s.policy.Directory, People: s.config.People, Admins: s.config.Admins, Auditors: s.config.Auditors,
				Command: a.started.Slack.Command, API: s.config.API.HTTP,
			}
		},
	})
}
