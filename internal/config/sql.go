package config

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/sqlaction"
)

// unsetPostgres lets statements be checked when a lenient load lacks the real URL.
// Its socket folder cannot exist, so nothing can be reached through it.
const unsetPostgres = "postgres:///unset?host=/dev/null"

// A Database says where a system of record is. One field is set.
type Database struct {
	SQLite   string
	Postgres Secret

	root string // see [Options.Root]
}

// Unset reports whether a lenient load went on without the database's URL.
func (d Database) Unset() bool { return d.Postgres == unsetPostgres }

func (d Database) open() (*sqlaction.Database, error) {
	if d.Postgres != "" {
		return sqlaction.Postgres(d.Postgres.Reveal())
	}
	return sqlaction.SQLiteBelow(d.root, d.SQLite), nil
}

func (l *loader) readDatabases(n *node, replicated bool) map[string]Database {
	databases := map[string]Database{}
	for _, entry := range n.entries() {
		entry.checkPrintableKey()
		entry.object("sqlite", "postgres")
		entry.oneOf("sqlite", "postgres")
		database, ok := l.readDatabase(entry, replicated)
		if !ok {
			continue
		}
		db, err := database.open()
		if err != nil {
			entry.get("postgres").fail("%v", err)
			// The fault may be in a certificate or another file that the driver reads.
			l.retryLater(func() bool { _, err := database.open(); return err == nil })
			continue
		}
		databases[entry.key], l.offline.Databases[entry.key] = database, db
	}
	l.databaseNames = keysOf(n.children)
	return databases
}

func (l *loader) readDatabase(n *node, replicated bool) (_ Database, ok bool) {
	if postgres := n.get("postgres"); postgres.given() {
		return Database{Postgres: cmp.Or(postgres.postgresURL(), unsetPostgres)}, true
	}
	sqlite := n.get("sqlite")
	path := sqlite.path()
	switch {
	case path == "":
		return Database{}, false
	case path == l.cfg.Store.Path:
		sqlite.fail("this file is Countersign's own store; give the database another")
	case replicated:
		sqlite.warn("the store is on PostgreSQL, but this file is on one machine; with several replicas, move the database to PostgreSQL too")
	}
	return Database{SQLite: path, root: l.opts.Root}, true
}

// readDatabaseName returns "" if the name, or the database that it names, is wrong.
func (l *loader) readDatabaseName(n *node) string {
	name := n.need("db", "name one of the databases").name("database", l.databaseNames)
	if _, ok := l.cfg.Databases[name]; !ok {
		return ""
	}
	return name
}

func (l *loader) readSQLSource(n *node, args []string) builder[approvals.Source] {
	n.object("db", "query", "rows", "for_update")
	name := l.readDatabaseName(n)
	query := n.need("query", "give a SELECT that finds at most one row, or any number with `rows: true`").text()
	rows := readRows(n)
	run := n.parent.parent.parent.get("run").get("sql")
	writes := run.has("exec") || run.has("statement") // or else there is no transaction to lock in
	forUpdate := n.get("for_update").boolean(true) && writes
	if name == "" || query == "" {
		return nil
	}
	key, action := n.keyPath(), n.parent.parent.parent.key
	return checkSQL(l, func(b *Backends) (approvals.Source, error) {
		db := b.Databases[name]
		b.Trials = append(b.Trials, Trial{key, db, func(ctx context.Context) error { return db.TryRead(ctx, query, b.arguments(action, args), forUpdate) }})
		if rows {
			return db.RowsFact(query, args, forUpdate)
		}
		return db.Fact(query, args, forUpdate)
	}, n.get("query"))
}

var sqlRunKeys = []string{"db", "query", "exec", "statement", "max_rows"}

func (l *loader) readSQLRunner(n *node, args []string) builder[approvals.Runner] {
	n.object(sqlRunKeys...)
	if n.has("max_rows") {
		n.get("max_rows").fail("this limit is for ad-hoc SQL, which has `statement`; remove it")
	}
	n.oneOf("query", "exec")
	name := l.readDatabaseName(n)
	if n.has("exec") {
		return l.readExec(n.get("exec"), name, args)
	}
	query := n.get("query").text()
	if name == "" || query == "" {
		return nil
	}
	key, action := n.keyPath(), n.parent.parent.key
	return checkSQL(l, func(b *Backends) (approvals.Runner, error) {
		db := b.Databases[name]
		b.Trials = append(b.Trials, Trial{key, db, func(ctx context.Context) error { return db.TryRead(ctx, query, b.arguments(action, args), false) }})
		return db.Query(query, args)
	}, n.get("query"))
}

func (l *loader) readExec(n *node, name string, args []string) builder[approvals.Runner] {
	var statements []string
	for _, item := range n.items() {
		statements = append(statements, item.text())
	}
	if len(statements) == 0 && !n.failed {
		n.fail("give a statement, or a list of them")
	}
	if name == "" || n.failed {
		return nil
	}
	key, action := n.parent.keyPath(), n.parent.parent.parent.key
	return checkSQL(l, func(b *Backends) (approvals.Runner, error) {
		db := b.Databases[name]
		b.Trials = append(b.Trials, Trial{key, db, func(ctx context.Context) error { return db.TryWrite(ctx, statements, b.arguments(action, args)) }})
		return db.Exec(statements, args)
	}, n.items()...)
}

// arguments adds the named action's schema to its placeholders, for a trial.
func (b *Backends) arguments(action string, names []string) sqlaction.Arguments {
	i := slices.IndexFunc(b.Actions, func(a *approvals.Action) bool { return a.Name() == action })
	return sqlaction.Arguments{Names: names, Schema: b.Actions[i].Schema()}
}

// checkSQL returns build if it works. If not, it reports the error at the statement
// that it is about, and returns nil.
func checkSQL[T any](l *loader, build builder[T], statements ...*node) builder[T] {
	_, err := build(l.offline)
	if err == nil {
		return build
	}
	at := statements[0]
	if wrong, ok := errors.AsType[*sqlaction.StatementError](err); ok {
		at, err = statements[wrong.Index], wrong.Err
	}
	at.fail("%v", err)
	return nil
}
