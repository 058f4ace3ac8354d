package app

import (
	"context"

	"github.com/countersign-dev/countersign/internal/admin/operator"
)

// offerOperations lets commands reach a store whose file this process holds. The bot
// works without that, so a file system that has no sockets does not stop it.
func (a *App) offerOperations(ctx context.Context) {
	if a.started.Store.Path == "" {
		return
	}
	var err error
	a.operator, err = operator.Listen(ctx, a.started.Store.Path, a.host)
	if err != nil {
		a.log.Warn("commands such as `audit export` and `store backup` will work only while this server is stopped", "error", err)
	}
}

func (a *App) host() operator.Host {
	return operator.Host{Store: a.store, Config: a.current.Load().config}
}
