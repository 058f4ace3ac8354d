// Package e2e holds the tests that drive the built binary from outside.
package e2e
