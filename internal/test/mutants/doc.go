// Package mutants shows that the tests notice a missing check. `make mutants` removes each
// guarantee's checks, one at a time, and expects a named test to fail. No file is changed:
// only the compiler sees the replacement.
package mutants
