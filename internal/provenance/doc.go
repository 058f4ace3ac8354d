// Package provenance remembers what the agent of each thread has read, so that the server can
// say where a value came from.
//
// # Promises
//
// A value is [Typed] only if a requester typed exactly that value. It is [Trusted] only if a
// trusted field held exactly that value. The match for [Untrusted] is loose, because it is only
// a warning. If the server may have missed something that the agent read, a value that is found
// nowhere is [Untrusted] too.
//
// Text is kept as salted digests, in pages of at most 256. A look-up reads one page for each word
// that it tries, however long the thread is. A value of several words is then compared with the
// message that could hold it. A proposal gets a limited number of look-ups, and its further
// values are [Untrusted].
//
// # What is left to the caller
//
// The caller must hold the thread's lock, and note all text before the agent gets it. Package
// session notes messages and quotes, and package approvals notes outcomes and refusals. Both do
// so in the transaction that stores the text.
package provenance
