// Package proof tests guarantees G1 to G13 together. Its three tests end in one checker, which
// reads only Slack, the back ends and the audit log.
//
// # The crash matrix
//
// The matrix lists the commits and outside calls that two clean runs of a path share. At each
// one it injects four faults: a crash before, a crash after, a failure, and a success that is
// reported as a failure. A run may miss the step where a fault is injected, so each path requires
// a minimum number of faults to fire. A crashed bot sends nothing more. Slack and people repeat
// only what was not acknowledged.
//
// `make test` covers the path from a mention to a SQL write. The tag "postgres" moves that path
// to PostgreSQL. The tag "integration" adds:
//
//   - a model, HTTP writes, refusals, expiry, grants, pauses and plans;
//   - a first start, a restart with an unrecorded card or write, and catching up;
//   - Socket Mode, with faults in the handshake and in each envelope and acknowledgement;
//   - paths on PostgreSQL, with faults where the store creates its tables, adopts a
//     configuration, or claims, confirms, renews or gives back a job.
//
// # The model test
//
// It plays random messages, decisions, reloads, pauses, clock jumps and restarts. After each
// move it compares the audit log with a reference model. Its seeds are fixed unless -rapid.seed
// is given.
//
// # The kill test
//
// It sends SIGKILL to the built binary while eight people keep it busy. After every third kill
// it lets the interrupted jobs end, so that none is set aside.
//
// Faults enter through function fields that no flag, file or variable can set. A test checks
// that no code in the released program sets one.
package proof
