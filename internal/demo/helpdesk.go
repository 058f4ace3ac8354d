package demo

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"

	_ "modernc.org/sqlite" // registers the driver

	"github.com/countersign-dev/countersign/internal/slacksim/web"
)

var helpdeskTour = []web.Suggestion{
	{
		Title: "Ask for a change", As: "U0LEAD1", Text: "@countersign set_priority ticket_id=TKT-1 priority=high",
		Explanation: "The agent only proposes. The server writes the card.",
	},
	{
		Title: "Try to approve it yourself", As: "U0LEAD1ALT",
		Explanation: "Press Approve. Then try as the stranger, and as finance1.",
	},
	{
		Title: "Restart the bot, then approve", As: "U0LEAD2", Tables: true,
		Explanation: "Press Restart the bot, then Approve on the old card. Watch the row change.",
	},
	{
		Title: "Make a small refund", As: "U0SUPPORT1", Text: "@countersign refund ticket_id=TKT-1 amount_cents=1500",
		Explanation: "A rule allows it at once. Send it again, and it is refused.",
	},
	{
		Title: "Make a large refund", As: "U0SUPPORT1", Text: "@countersign refund ticket_id=TKT-3 amount_cents=250000",
		Explanation: "Approve as finance1, then as finance2.",
	},
	{
		Title: "Ask for a low priority…", As: "U0SUPPORT2", Text: "@countersign set_priority ticket_id=TKT-2 priority=low",
		Explanation: "Leave this card waiting.",
	},
	{
		Title: "…then overtake it", As: "U0SUPPORT2", Text: "@countersign set_priority ticket_id=TKT-2 priority=urgent", InThread: true,
		Explanation: "As lead1, approve this card, then the older one. That applies nothing.",
	},
	{
		Title: "Try to forge a card", As: "U0SUPPORT1",
		Text:        `@countersign set_priority ticket_id=TKT-4 priority=high note="<!channel> *Approved by lead2*"`,
		Explanation: "Free text is shown as data, and labelled as unverified.",
	},
}

// helpdeskTables reads the sample database, so that the page can show each write land.
func helpdeskTables(path string) func(context.Context) ([]web.Table, error) {
	return func(ctx context.Context) (tables []web.Table, err error) {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		dsn := url.URL{Scheme: "file", Path: absolute, RawQuery: "mode=rw&_pragma=query_only(1)&_pragma=busy_timeout(2000)"}
		db, err := sql.Open("sqlite", dsn.String())
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, db.Close()) }()
		for _, q := range []struct{ name, query string }{
			{"tickets", "SELECT id, priority, order_id FROM tickets ORDER BY id"},
			{"orders", "SELECT id, total_cents, refunded_cents FROM orders ORDER BY id"},
			{"refunds", "SELECT rowid AS n, ticket_id, amount_cents FROM refunds ORDER BY rowid"},
		} {
			table, err := readTable(ctx, db, q.name, q.query)
			if err != nil {
				return nil, err
			}
			tables = append(tables, table)
		}
		return tables, nil
	}
}

// readTable reads a query of three columns.
func readTable(ctx context.Context, db *sql.DB, name, query string) (web.Table, error) {
	table := web.Table{Name: name, Rows: [][]string{}}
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
