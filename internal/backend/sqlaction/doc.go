// Package sqlaction reads facts from SQLite and PostgreSQL, and applies requests
// to them.
//
// # Promises
//
// A write is one transaction of the target. It claims the request in the table
// countersign_applied, checks facts and policy again, and only then runs the
// operator's statements. The row and the effect commit together or not at all, so
// a request takes effect at most once and the table can say whether it did.
//
// A write returns an [approvals.Failure] only after it has claimed that row, which
// proves that no other attempt got through. Every other error leaves the outcome open.
//
// Arguments are bound. They never become part of a statement's text.
//
// Facts and queries cannot write: the database itself stops them.
//
// No row, however large, takes more than a fixed amount of memory. One past the limits is
// reported as too large.
//
// Two values of a column read as the same JSON only if they are equal, so a fact
// cannot move unnoticed. A value that was read can be bound again without loss.
package sqlaction
