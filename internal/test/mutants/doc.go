// Package mutants shows that the tests bite. `make mutants` takes out each guarantee's
// checks, one at a time, and expects a named test to fail. No file is changed: each is
// replaced for the compiler alone.
package mutants
