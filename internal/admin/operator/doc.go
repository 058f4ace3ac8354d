// Package operator holds what the command line does to a store, and lets it do so
// while a server holds the store's file.
//
// Each operation is a route of one HTTP handler. A server on bbolt offers that
// handler on a Unix socket beside the file. Where there is no such server, a command
// opens the store and talks to the same handler in its own process.
//
// To add an operation, declare it in this package and call it from a command:
//
//	var ListThings = read("things.list", func(ctx context.Context, h Host, in Filter) ([]Thing, error) { … })
//
//	things, err := operator.ListThings.Call(ctx, cfg, filter)
//
// Whoever can reach the socket could read the file, so there is no login. For the
// same reason the caller is nobody: no operation may decide a request.
package operator
