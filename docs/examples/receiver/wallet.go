package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log"
	"net/http"

	"github.com/countersign-dev/countersign/approvals/token"
)

type wallet struct {
	db       *sql.DB
	verifier *token.Verifier
}

// An account is also the fact that approvers see.
type account struct {
	BalanceCents int64 `json:"balance_cents"`
}

type credit struct {
	Account     int64 `json:"account"`
	AmountCents int64 `json:"amount_cents"`
}

const readAccount = "SELECT balance_cents FROM accounts WHERE id = ?"

var (
	errSpent = errors.New("this approval has been used")
	errMoved = errors.New("the account has changed since this was approved")
)

// show is open to all for brevity. A real service authenticates its readers.
func (w *wallet) show(rw http.ResponseWriter, r *http.Request) {
	var a account
	err := w.db.QueryRowContext(r.Context(), readAccount, r.PathValue("id")).Scan(&a.BalanceCents)
	answer(rw, a, err)
}

func (w *wallet) credit(rw http.ResponseWriter, r *http.Request) {
	claims, body, err := w.verifier.VerifyRequest(r)
	if err != nil {
		http.Error(rw, err.Error(), http.StatusUnauthorized)
		return
	}
	// The receiver has its own say: no rule in Countersign can let a credit through unasked.
	if claims.Action != "credit" || len(claims.Approvers) == 0 {
		http.Error(rw, "this needs a credit that a person has approved", http.StatusForbidden)
		return
	}
	var c credit
	if err := json.Unmarshal(body, &c); err != nil || c.AmountCents <= 0 {
		http.Error(rw, "this is not a credit", http.StatusBadRequest)
		return
	}
	a, err := w.apply(r.Context(), claims, r.Header.Get(token.Header), c)
	answer(rw, a, err)
}

// apply spends the approval, compares the state and writes, all or nothing. It keeps the
// token as evidence.
func (w *wallet) apply(ctx context.Context, claims *token.Claims, evidence string, c credit) (a account, err error) {
	tx, err := w.db.BeginTx(ctx, nil)
	if err != nil {
		return a, err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit

	err = tx.QueryRowContext(ctx, "INSERT INTO spent_approvals VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING id", claims.ID, evidence).Scan(new(string))
	if errors.Is(err, sql.ErrNoRows) {
		return a, errSpent
	} else if err != nil {
		return a, err
	}
	if err := tx.QueryRowContext(ctx, readAccount, c.Account).Scan(&a.BalanceCents); err != nil {
		return a, err
	}
	facts, err := json.Marshal(map[string]account{"account": a})
	if err != nil {
		return a, err
	}
	if !claims.SameFacts(facts) {
		return a, errMoved
	}
	err = tx.QueryRowContext(ctx, "UPDATE accounts SET balance_cents = balance_cents + ? WHERE id = ? RETURNING balance_cents", c.AmountCents, c.Account).Scan(&a.BalanceCents)
	if err != nil {
		return a, err
	}
	return a, tx.Commit()
}

// answer picks the status with care. For an idempotent call, Countersign takes 404 and 412
// as proof that nothing was applied, and takes 409 and 500 as proof of nothing.
func answer(rw http.ResponseWriter, a account, err error) {
	switch {
	case errors.Is(err, sql.ErrNoRows):
		http.Error(rw, "there is no such account", http.StatusNotFound)
	case errors.Is(err, errSpent):
		http.Error(rw, err.Error(), http.StatusConflict)
	case errors.Is(err, errMoved):
		http.Error(rw, err.Error(), http.StatusPreconditionFailed)
	case err != nil:
		log.Print(err)
		http.Error(rw, "the database failed", http.StatusInternalServerError)
	default:
		rw.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(rw).Encode(a) // the caller may have hung up
	}
}
