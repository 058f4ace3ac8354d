package sqlaction

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals"
)

const listClaims = `SELECT request, action, policy_version, arguments, facts, requesters, approvers, applied_at
  FROM countersign_applied WHERE request >= $1 ORDER BY request`

// From implements [approvals.History]. It only reads: a database that has no ledger has
// had nothing applied.
func (d *Database) From(ctx context.Context, first string) (found []approvals.LedgerRow, err error) {
	err = d.use(func() error {
		return d.transact(ctx, true, func(tx *sql.Tx) error {
			found = nil
			rows, err := tx.QueryContext(asOwnRead(ctx), listClaims, d.engine.parameters([]any{first})...)
			if err != nil {
				return err
			}
			defer rows.Close()
			for rows.Next() {
				row, err := scanClaim(rows)
				if err != nil {
					return err
				}
				found = append(found, row)
			}
			return rows.Err()
		})
	})
	if d.engine.missingTable(err) {
		return nil, nil
	}
	return found, err
}

func scanClaim(rows *sql.Rows) (row approvals.LedgerRow, err error) {
	var arguments, facts, requesters, approvers []byte
	var applied string
	if err := rows.Scan(&row.Request, &row.Action, &row.PolicyVersion, &arguments, &facts, &requesters, &approvers, &applied); err != nil {
		return row, err
	}
	row.Applied, err = time.Parse(time.RFC3339, applied)
	row.Applied = row.Applied.UTC()
	err = errors.Join(err, json.Unmarshal(arguments, &row.Arguments), json.Unmarshal(facts, &row.Facts),
		json.Unmarshal(requesters, &row.Requesters), json.Unmarshal(approvers, &row.Approvers))
	if err != nil {
		return row, fmt.Errorf("the row of request %.40q in countersign_applied is malformed: %w", row.Request, err)
	}
	return row, nil
}
