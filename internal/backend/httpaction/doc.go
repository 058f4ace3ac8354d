// Package httpaction reads facts from HTTP APIs and applies requests to them.
//
// # Promises
//
// Only the configuration chooses the scheme, the host and the shape of a call. A value is
// escaped for its place, or refused. So it cannot send a call elsewhere, or add to it.
//
// One attempt at a write sends at most one call. No redirect is followed, and the transport
// repeats nothing. A write is reported as "not sent" only if no connection was made. It is
// reported as "not applied" only if the status means that, or the answer meets failed_when.
//
// A read says when a list has more items than it returns. A fact then fails, unless it needs
// no more items. An answer can name the next page only under the service's base address.
//
// Credentials are redacted from every answer and error before it leaves this package.
// No connection or program outlives the call that needed it.
package httpaction
