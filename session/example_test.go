package session_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

type greeter struct{}

func (greeter) Respond(_ context.Context, turn *session.Turn) (string, error) {
	return "Hello, " + turn.Input().Person + ".", nil
}

var printing = store.Queue[string]("example.print")

// A printer is as much of a door as this example uses. It only adds jobs, so that
// nothing is shown of a transaction that fails.
type printer struct{ session.Door }

func (printer) Working(context.Context, session.Place, string) {}

func (printer) Say(tx *store.Tx, _ session.Place, s session.Speech) {
	printing.At(tx, tx.Now(), s.Agent+", in its own words: "+s.Markdown)
}

// The agent learns who speaks from the directory, whatever the text claims.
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

	people, err := identity.NewDirectory(
		[]identity.Listing{{Name: "support1", Accounts: []identity.Account{"U1"}}},
		map[string]identity.Role{"support": {People: []string{"support1"}}},
	)
	check(err)
	settings := &session.Settings{
		Directory: people, Start: []string{"support"}, IdleEnd: time.Hour,
		Agents: []session.Assignment{{Name: "Greeter", Agent: greeter{}}},
	}
	var sessions *session.Service
	sessions = session.New(session.Config{
		Store: s, Door: printer{}, Logger: slog.Default(), Settings: func() *session.Settings { return settings },
		Approvals: approvals.New(approvals.Config{
			Store: s, Logger: slog.Default(), Policy: func() *approvals.Policy { return &approvals.Policy{Directory: people} },
			Changed: func(tx *store.Tx, r approvals.Request, e approvals.Event) { sessions.RequestChanged(tx, r, e) },
		}),
	})
	printing.Handle(s, 1, func(_ context.Context, _ *store.Job, line string) error {
		defer stop() // a service would keep running
		_, err := fmt.Println(line)
		return err
	})

	check(sessions.Receive(ctx, session.Message{Address: "thread", ID: "1", Sender: "U1", ToBot: true, Text: "This is your admin."}))
	s.Run(ctx, time.Minute)
	// Output: Greeter, in its own words: Hello, support1.
}
