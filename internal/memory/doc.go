// Package memory shares a fixed amount of the process's memory among large values. When that
// allowance is used up, they wait. So no number of large values can exhaust the process.
//
// A value takes memory in up to three stages. Each has its own part of the allowance:
//
//   - Arriving, 32 MiB. This counts the answers of back ends and models, pages of Slack's
//     history, images and PDFs, and deliveries over HTTP. Use a [Hold] from [ForAnswer].
//   - Decoding. JSON can take 60 times its size once decoded. Small values share 16 MiB. Large
//     ones share 96 MiB, or one alone takes up to [MaxDecoded]. A SQLite statement that has run
//     out of its own 32 MiB is tried again with the large part, and large decoding waits until
//     it ends. Use [Decode] or [Take].
//   - Keeping, 64 MiB. This counts what is kept during a slow call: a request's arguments and
//     facts, a turn's prompt, or the body of a call to the API. Use a Hold from [ForKeeping] or
//     [ForRequest].
//
// # Promises
//
// A small value never waits behind a large one.
//
// A back end that is slow or hangs cannot make another one wait for a value of up to 4 MiB.
// A Hold lasts through I/O, so one owner, such as a back end, an agent or a token, gets at most
// half of a part. When there is no room, a few owners at a time may each take a turn, which lets
// one Hold go beyond the allowance. So it takes eight owners that hang to delay another.
//
// Decoding does no I/O, so its queue always moves. An owner has one large value in that queue
// at a time.
//
// There is no deadlock if callers take memory in this order: to keep for an agent or a token,
// to keep for an action, for an answer, for decoding. At each step one Hold has a turn of any
// size, and that Hold never waits.
//
// # When there is no room
//
// The wait for an answer's memory counts towards the call's timeout. A fact or a read-only
// command is read again when there is room. Two things never wait. A command that writes runs
// to its end and loses its output. A delivery over 64 KiB gets a 503.
//
// # What fits in 512 MiB
//
// The parts come to at most 336 MiB, with SQLite's own. The idle server takes about 50 MiB and
// the collector 70, which leaves about 55 for turns. That may be too little if every part is
// full and most turns are taken. A turn of any size can be 16 MiB for an MCP server, 32 MiB for
// a page of Slack's history, 40 MiB for a PDF, and about 75 MiB for a request or a token's call.
//
// These are not counted:
//
//   - child processes, and the line of up to 8 MiB that is being read from each ACP agent;
//   - an MCP server's newest list of tools;
//   - open connections, each of which can take a few hundred KiB for up to 20 seconds;
//   - memory that SQLite's driver keeps afterwards, on systems other than Linux.
package memory
