// Package memory holds the tests that run the built program in 512 MiB. They need the
// tag "integration" and Linux.
package memory
