// Package httpaction reads facts from HTTP APIs and applies requests to them.
//
// # Promises
//
// The operator alone chooses the scheme, the host and the shape of a request. A value is
// escaped for its place or refused, so it cannot move a request or add to it.
//
// One attempt at a write sends at most one request: no redirect is followed, and the
// transport repeats nothing. "Not sent" is said only if no connection was made, and "not
// applied" only of a status that means so, or of an answer that the operator's condition finds.
//
// A read says when a list had more than it returns, and a fact then fails unless it needs
// no more. An answer can choose the next page only below the service's base address.
//
// Credentials are struck out of every answer and error before it leaves this package.
// No connection or program outlives the call that needed it.
package httpaction
