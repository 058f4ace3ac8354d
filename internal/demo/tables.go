package demo

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"

	_ "modernc.org/sqlite" // registers the driver

	"github.com/countersign-dev/countersign/internal/demo/slacksim/web"
)

const onVan = "parcel IN (SELECT id FROM parcels ORDER BY rowid LIMIT 14)"

var sampleQueries = []struct{ file, name, query string }{
	{"helpdesk.db", "tickets", "SELECT id, priority, order_id FROM tickets ORDER BY id"},
	{"helpdesk.db", "orders", "SELECT id, total_cents, refunded_cents FROM orders ORDER BY id"},
	{"helpdesk.db", "refunds", "SELECT rowid AS n, ticket_id, amount_cents FROM refunds ORDER BY rowid"},
	{"shop.db", "lost van", `SELECT 14 AS parcels, (SELECT count(*) FROM repayments WHERE ` + onVan + `) AS refunded, count(*) AS mailed FROM mails WHERE ` + onVan},
	{"shop.db", "repayments", "SELECT rowid AS n, parcel, amount_cents FROM repayments ORDER BY rowid"},
	{"shop.db", "mails", "SELECT rowid AS n, parcel, letter FROM mails ORDER BY rowid"},
	{"shop.db", "parcels", "SELECT id, customer, depot FROM parcels ORDER BY rowid"},
	{"operations.db", "services", "SELECT name, version, owner FROM services ORDER BY name"},
	{"operations.db", "restarts", "SELECT rowid AS n, service, at FROM restarts ORDER BY rowid"},
	{"operations.db", "credits", "SELECT rowid AS n, customer, amount_cents FROM credits ORDER BY rowid"},
}

// sampleTables reads the sample databases, so that the page can show each write land.
func sampleTables(dir string) func(context.Context) ([]web.Table, error) {
	return func(ctx context.Context) (tables []web.Table, _ error) {
		for _, q := range sampleQueries {
			table, err := readTable(ctx, filepath.Join(dir, q.file), q.name, q.query)
			if err != nil {
				return nil, err
			}
			tables = append(tables, table)
		}
		return tables, nil
	}
}

// readTable reads a query of three columns.
func readTable(ctx context.Context, path, name, query string) (table web.Table, err error) {
	table = web.Table{Name: name, Rows: [][]string{}}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return table, err
	}
	dsn := url.URL{Scheme: "file", Path: absolute, RawQuery: "mode=rw&_pragma=query_only(1)&_pragma=busy_timeout(2000)"}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return table, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return table, err
	}
	defer rows.Close()
	if table.Columns, err = rows.Columns(); err != nil {
		return table, err
	}
	for rows.Next() {
		var a, b, c sql.NullString
		if err := rows.Scan(&a, &b, &c); err != nil {
			return table, err
		}
		table.Rows = append(table.Rows, []string{a.String, b.String, c.String})
	}
	return table, rows.Err()
}
