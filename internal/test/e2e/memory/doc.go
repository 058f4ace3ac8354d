// Package memory runs the built program while the kernel refuses it more than 512 MiB. The
// tests need the tag "integration" and Linux.
//
// TestWorstCasesTogether does all of this at once: it rewrites a 64 MiB row in SQLite, decodes
// answers to 178 MiB, proposes two actions with the largest facts, and reads 3.8 MB answers from
// four more APIs. The server then has about 350 MiB resident.
package memory
