package proof

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/stretchr/testify/require"
)

// The actions. The first writes to the books in SQL, and the others call the bank.
const (
	pay    = "pay"
	wired  = "wire" // idempotent
	cheque = "cheque"
)

// The amounts that the rules allow, put to one person, put to two and deny.
const small, medium, large, excessive = 100, 1000, 5000, 5001

const payees = 16

// books returns the schema. serial is the database's type for a number that grows with each row.
func books(serial string) string {
	return fmt.Sprintf(`
	CREATE TABLE payees (id BIGINT PRIMARY KEY, version BIGINT NOT NULL);
	CREATE TABLE payments (entry %s PRIMARY KEY, ref TEXT, payee BIGINT, amount BIGINT, version BIGINT);
	WITH RECURSIVE n (id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n WHERE id < %d) INSERT INTO payees SELECT id, 0 FROM n`, serial, payees-1)
}

// An order is the arguments of any action. Its Ref is that of one message.
type order struct {
	Ref    string `json:"ref"`
	Payee  int    `json:"payee"`
	Amount int    `json:"amount"`
}

// A payment is an effect, with the version that its payee had at that moment.
type payment struct {
	order
	version int
	// place orders it among those of both targets: by the last row of the books at that
	// moment, and then by its number in the bank, which is zero for that row itself.
	place [2]int
}

type bank struct {
	books    *sql.DB
	mu       sync.Mutex
	versions [payees]int
	keys     map[string]bool
	payments []payment
}

func (b *bank) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /payees/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id")) // the schema has checked it
		_, _ = fmt.Fprintf(w, `{"version":%d}`, b.versions[id])
	})
	mux.HandleFunc("POST /{desk}", func(w http.ResponseWriter, r *http.Request) {
		var o order
		var lastRow int
		if key := r.Header.Get("Idempotency-Key"); json.NewDecoder(r.Body).Decode(&o) != nil {
			w.WriteHeader(http.StatusBadRequest)
		} else if b.books.QueryRowContext(r.Context(), "SELECT coalesce(max(entry), 0) FROM payments").Scan(&lastRow) != nil {
			w.WriteHeader(http.StatusBadRequest)
		} else if r.PathValue("desk") != "keyed" || !b.keys[key] {
			b.keys[key], b.payments = true, append(b.payments, payment{o, b.versions[o.Payee], [2]int{lastRow, len(b.payments) + 1}})
		}
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.mu.Lock()
		defer b.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		mux.ServeHTTP(w, r)
	})
}

func (b *bank) paid() []payment {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.payments)
}

// moveFacts changes a payee in both targets, behind the bot's back.
func (w *world) moveFacts(payee int) error {
	w.bank.mu.Lock()
	w.bank.versions[payee]++
	w.bank.mu.Unlock()
	_, err := w.DB.Exec(fmt.Sprint("UPDATE payees SET version = version + 1 WHERE id = ", payee))
	return err
}

// payments returns the effects in both targets, by ref.
func (w *world) payments() map[string][]payment {
	byRef := map[string][]payment{}
	for _, p := range w.bank.paid() {
		byRef[p.Ref] = append(byRef[p.Ref], p)
	}
	w.eachRow("SELECT ref, payee, amount, version, entry FROM payments", func(scan func(...any) error) {
		var p payment
		require.NoError(w.t, scan(&p.Ref, &p.Payee, &p.Amount, &p.version, &p.place[0]))
		byRef[p.Ref] = append(byRef[p.Ref], p)
	})
	return byRef
}

func (w *world) eachRow(query string, fn func(scan func(...any) error)) {
	rows, err := w.DB.QueryContext(w.Context(), query)
	require.NoError(w.t, err)
	defer rows.Close()
	for rows.Next() {
		fn(rows.Scan)
	}
	require.NoError(w.t, rows.Err())
}
