// Package proof tests the guarantees as a whole: under a fault at every commit and
// outside call, against a reference model, and under SIGKILL. All three end in one
// checker, which reads only Slack, the targets and the audit log.
package proof
