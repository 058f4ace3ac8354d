// Package replicas tests several copies of the built program on one PostgreSQL. Its tests need
// the build tag "integration".
//
// In the main test, three replicas behind a balancer serve 1,200 refunds. Meanwhile there are
// three kills, three pauses that outlast a lease, and five restarts of PostgreSQL, two of them
// crashes. The database's rows, the ledger, the cards, the agent's reports and the audit log
// must then agree.
//
// Not tested are other versions of PostgreSQL than 15, other poolers than PgBouncer, a pooler
// with several replicas, and what the real Slack does with envelopes that are queued for a
// socket when it closes.
package replicas
