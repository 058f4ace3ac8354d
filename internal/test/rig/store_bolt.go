//go:build !postgres

package rig

// OnPostgres reports whether rigs use PostgreSQL unasked.
const OnPostgres = false
