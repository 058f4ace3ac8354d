package config

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/sqlaction"
)

// unsetPostgres lets statements be checked when a lenient load lacks the real URL.
// Its socket folder cannot exist, so nothing can be reached through it.
const unsetPostgres = "postgres:///unset?host=/dev/null"

func (l *loader) readDatabases(n *node, replicated bool) map[string]*sqlaction.Database {
	databases := map[string]*sqlaction.Database{}
	for _, entry := range n.entries() {
		entry.checkPrintableKey()
		entry.object("sqlite", "postgres")
		entry.oneOf("sqlite", "postgres")
		if db := l.readDatabase(entry, replicated); db != nil {
			databases[entry.key] = db
		}
	}
	l.databaseNames = keysOf(n.children)
	return databases
}

func (l *loader) readDatabase(n *node, replicated bool) *sqlaction.Database {
	if postgres := n.get("postgres"); postgres.given() {
		db, err := sqlaction.Postgres(cmp.Or(postgres.postgresURL().Reveal(), unsetPostgres))
		if err != nil {
			postgres.fail("%v", err)
			return nil
		}
		return db
	}
	sqlite := n.get("sqlite")
	path := sqlite.path()
	switch {
	case path == "":
		return nil
	case path == l.cfg.Store.Path:
		sqlite.fail("this file is Countersign's own store; give the database another")
	case replicated:
		sqlite.warn("the store is on PostgreSQL, but this file is on one machine; with several replicas, move the database to PostgreSQL too")
	}
	return sqlaction.SQLiteBelow(l.opts.Root, path)
}

func (l *loader) database(n *node) *sqlaction.Database {
	return l.cfg.Databases[n.need("db", "name one of the databases").name("database", l.databaseNames)]
}

func (l *loader) readSQLSource(n *node, args []string) approvals.Source {
	n.object("db", "query", "for_update")
	db := l.database(n)
	query := n.need("query", "give a SELECT that finds at most one row").text()
	run := n.parent.parent.parent.get("run").get("sql")
	writes := run.has("exec") || run.has("statement") // or else there is no transaction to lock in
	forUpdate := n.get("for_update").boolean(true) && writes
	if db == nil || query == "" {
		return nil
	}
	source, err := db.Fact(query, args, forUpdate)
	if err != nil {
		failStatement(err, n.get("query"))
		return nil
	}
	l.addTrial(n, db, func(ctx context.Context) error { return db.TryRead(ctx, query, args, forUpdate) })
	return source
}

var sqlRunKeys = []string{"db", "query", "exec", "statement", "max_rows"}

func (l *loader) readSQLRunner(n *node, args []string) approvals.Runner {
	n.object(sqlRunKeys...)
	if n.has("max_rows") {
		n.get("max_rows").fail("this limit is for ad-hoc SQL, which has `statement`; remove it")
	}
	n.oneOf("query", "exec")
	db := l.database(n)
	if n.has("exec") {
		return l.readExec(n.get("exec"), db, args)
	}
	query := n.get("query").text()
	if db == nil || query == "" {
		return nil
	}
	runner, err := db.Query(query, args)
	if err != nil {
		failStatement(err, n.get("query"))
		return nil
	}
	l.addTrial(n, db, func(ctx context.Context) error { return db.TryRead(ctx, query, args, false) })
	return runner
}

func (l *loader) readExec(n *node, db *sqlaction.Database, args []string) approvals.Runner {
	var statements []string
	for _, item := range n.items() {
		statements = append(statements, item.text())
	}
	if len(statements) == 0 && !n.failed {
		n.fail("give a statement, or a list of them")
	}
	if db == nil || n.failed {
		return nil
	}
	runner, err := db.Exec(statements, args)
	if err != nil {
		failStatement(err, n.items()...)
		return nil
	}
	l.addTrial(n.parent, db, func(ctx context.Context) error { return db.TryWrite(ctx, statements, args) })
	return runner
}

func (l *loader) addTrial(n *node, db *sqlaction.Database, try func(context.Context) error) {
	l.cfg.Trials = append(l.cfg.Trials, Trial{strings.TrimSuffix(n.label(), ": "), db, try})
}

// failStatement reports err at the statement that it is about.
func failStatement(err error, statements ...*node) {
	at := statements[0]
	if wrong, ok := errors.AsType[*sqlaction.StatementError](err); ok {
		at, err = statements[wrong.Index], wrong.Err
	}
	at.fail("%v", err)
}
