package store_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/countersign-dev/countersign/store"
)

type order struct {
	ID      string
	Shipped bool
}

func (o order) Key() string      { return o.ID }
func (o order) Lock() store.Lock { return store.Lock("order/" + o.ID) }

const (
	orders   store.Table[order] = "orders"
	shipping store.Queue[order] = "shipping"
)

// Each step commits its change together with its log entry and the job that
// follows it, so a crash at any point loses nothing.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	dir, err := os.MkdirTemp("", "example")
	check(err)
	s, err := store.Open(ctx, store.Options{Path: filepath.Join(dir, "store.db")})
	check(err)
	defer func() { check(errors.Join(s.Close(), os.RemoveAll(dir))) }()

	placed := order{ID: "A1"}
	check(s.Update(ctx, []store.Lock{placed.Lock()}, func(tx *store.Tx) error {
		orders.Put(tx, placed)
		store.Log(tx, "placed "+placed.ID)
		shipping.Add(tx, store.Lane{Lock: placed.Lock(), Name: "steps"}, placed)
		return nil
	}))

	shipping.Handle(s, 1, func(ctx context.Context, job *store.Job, o order) error {
		defer stop() // a service would keep running
		return s.Update(ctx, []store.Lock{o.Lock()}, func(tx *store.Tx) error {
			o.Shipped = true
			orders.Put(tx, o)
			store.Log(tx, "shipped "+o.ID)
			job.Finish(tx)
			return nil
		})
	})
	s.Run(ctx, time.Second)

	check(s.ReadLog(context.Background(), func(entry store.LogEntry) error {
		fmt.Println(entry.Seq, string(entry.Data))
		return nil
	}))
	// Output:
	// 1 "placed A1"
	// 2 "shipped A1"
}
