// Package operator holds the command line's operations on a store. They work even while a
// server has the store's file open, which only one process can.
//
// Each operation is a route of one HTTP handler. A server on bbolt offers that handler on a
// Unix socket beside the file, which only its owner can use. With PostgreSQL, or with the
// server stopped, a command opens the store and calls the same handler in its own process.
//
// To add an operation, declare it in this package and call it from a command:
//
//	var ListThings = read("things.list", func(ctx context.Context, h Host, in Filter) ([]Thing, error) { … })
//
//	things, err := operator.ListThings.Call(ctx, cfg, filter)
//
// The socket has no login, because whoever can reach it could also read the file. So the
// caller is not a known person, and no operation may decide a request.
package operator
