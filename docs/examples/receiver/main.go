// Receiver is a small service that changes a balance only with Countersign's approval.
//
//	go run ./docs/examples/receiver -keys http://127.0.0.1:8080/.well-known/jwks.json
package main

import (
	"database/sql"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	_ "modernc.org/sqlite" // registers the driver

	"github.com/countersign-dev/countersign/approvals/token"
)

const schema = `
CREATE TABLE IF NOT EXISTS accounts (id INTEGER PRIMARY KEY, balance_cents INTEGER NOT NULL) STRICT;
CREATE TABLE IF NOT EXISTS spent_approvals (id TEXT PRIMARY KEY, token TEXT NOT NULL) STRICT;
INSERT OR IGNORE INTO accounts VALUES (1, 5000);`

func main() {
	listen := flag.String("listen", "127.0.0.1:8081", "the address to serve on")
	keys := flag.String("keys", "", "the address of Countersign's /.well-known/jwks.json")
	file := flag.String("db", "wallet.db", "the SQLite file")
	flag.Parse()
	log.Fatal(serve(*listen, *keys, *file))
}

func serve(listen, keys, file string) error {
	verifier, err := token.NewVerifier(token.Config{KeysURL: keys, Audience: "wallet"})
	if err != nil {
		return err
	}
	// Each transaction takes the write lock as it begins. In PostgreSQL, read FOR UPDATE.
	db, err := sql.Open("sqlite", file+"?_txlock=immediate&_pragma=busy_timeout(10000)")
	if err != nil {
		return err
	}
	if _, err := db.Exec(schema); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return err
	}
	w := &wallet{db, verifier}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /accounts/{id}", w.show)
	mux.HandleFunc("POST /credits", w.credit)
	fmt.Printf("http://%s\n", listener.Addr())
	return (&http.Server{Handler: mux, ReadTimeout: 10 * time.Second}).Serve(listener)
}
