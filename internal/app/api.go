package app

import (
	"context"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/door/api"
	"github.com/countersign-dev/countersign/session"
)

func (a *App) newAPI(sessions *session.Service) *api.Server {
	return api.New(api.Config{
		Store: a.store, Approvals: a.requests, Sessions: sessions, Vet: a.inbox.Vet, Confirm: a.inbox.Confirm, Logger: a.log, Clock: a.opts.Clock,
		Refresh:   func(ctx context.Context) { a.reload(ctx, false) },
		Settings:  func() config.API { return a.current.Load().config.API },
		Directory: func() *identity.Directory { return a.current.Load().policy.Directory },
	})
}
