// Package provenance remembers what has reached the agent of each thread, so that the server
// can say where a value came from.
//
// # Promises
//
// A value is [Typed] or [Trusted] only if it is exactly what a requester typed or a trusted
// field held. The match for [Untrusted] is loose, because that is only a warning. Where the
// server may have missed something that the agent read, a value that is found nowhere is
// [Untrusted] too.
//
// Looking a value up reads a few records of bounded size, however long the thread is. A
// proposal gets only so many look-ups, and its further values are [Untrusted].
//
// # What is left to the caller
//
// It notes all that an agent is given, no later than it is given, and holds the thread's lock.
package provenance
