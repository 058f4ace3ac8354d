// Package replicas tests several copies of the built program on one PostgreSQL.
// Its tests carry the build tag "integration".
package replicas
