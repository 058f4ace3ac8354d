// Package memory shares a fixed amount of the process's memory among large values, so
// that no number of them at once can exhaust it.
//
// A value takes memory in up to three stages, and each has its part of the allowance:
//
//   - While an answer arrives, its bytes are in a [Hold] from [ForAnswer].
//   - While JSON is decoded, which can take 60 times its size, [Decode] has room for it.
//   - While a value is kept through a call that may be slow, it is in a Hold from [ForKeeping]
//     or [ForRequest].
//
// # Promises
//
// A small value never waits behind a large one.
//
// One back end that is slow or hangs cannot make another wait for a value of up to 4 MiB.
// Holds last through I/O, so no owner gets more than half of a part, and a few owners at a
// time have a turn beyond it. Decoding waits for no other party, so its queue always moves,
// and an owner has one large value in that queue at a time.
//
// There is no deadlock, provided that callers take memory in this order and never back: to
// keep for an agent or a token, to keep for an action, for an answer, for decoding. At each
// step, the hold whose turn covers any size never waits.
package memory
