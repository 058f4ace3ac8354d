// Package sqlaction reads facts from SQLite and PostgreSQL, and applies requests to them.
//
// # Promises
//
// A write is one transaction in the action's database. It inserts a row for the request into
// the table countersign_applied, and checks the facts and the policy again. Only then does it
// run the configured statements. The row and the effect commit together or not at all. So a
// request takes effect at most once, and the table says whether it did.
//
// A write returns an [approvals.Failure] only after it has inserted that row, which proves that
// no other attempt was applied. After any other error, the outcome is still open.
//
// Arguments are bound. They never become part of a statement's text.
//
// Facts and queries cannot write. The database itself stops them.
//
// A row takes at most a fixed amount of memory. A larger one is reported as too large.
//
// Two different values of a column never read as the same JSON, so a fact cannot change
// unnoticed. A value that was read can be bound again without loss.
package sqlaction
