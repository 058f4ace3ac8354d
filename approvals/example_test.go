package approvals_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// A pager is a back end with no ledger, so its calls are never repeated.
type pager struct{}

func (pager) Describe() string      { return "page a team" }
func (pager) Target() string        { return "pager" }
func (pager) Window() time.Duration { return 0 }

func (pager) Run(ctx context.Context, e approvals.Effect) (json.RawMessage, error) {
	if _, err := e.Check(ctx); err != nil {
		return nil, err
	}
	fmt.Println("paging", e.Inputs.Get("team"), "on the word of", e.Approvers)
	return nil, nil
}

// One person asks, and it runs once another has approved.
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

	page, flaws := approvals.Compile(approvals.Definition{
		Name: "page", Runner: pager{},
		Arguments: []approvals.Argument{{Name: "team", Schema: json.RawMessage(`{"enum": ["web", "data"]}`)}},
		Rules:     []approvals.Rule{{Approve: []approvals.Need{{Roles: []string{"leads"}, Count: 1}}}},
	})
	for _, flaw := range flaws {
		check(flaw)
	}
	people, err := identity.NewDirectory(
		[]identity.Listing{{Name: "lead1", Accounts: []identity.Account{"U1"}}, {Name: "lead2", Accounts: []identity.Account{"U2"}}},
		map[string]identity.Role{"leads": {People: []string{"lead1", "lead2"}}},
	)
	check(err)
	policy := &approvals.Policy{Directory: people, Actions: []*approvals.Action{page}}
	service := approvals.New(approvals.Config{
		Store: s, Logger: slog.Default(), Policy: func() *approvals.Policy { return policy },
		Changed: func(_ *store.Tx, _ approvals.Request, event approvals.Event) {
			if event == approvals.OnSettled {
				stop() // a door would add a job here, to redraw the card
			}
		},
	})

	proposal, err := service.Prepare(ctx, "page", []byte(`{"team": "web"}`))
	check(err)
	origin := approvals.Origin{Thread: "thread", Requesters: []identity.Person{{Name: "lead1"}}}
	check(s.Update(ctx, proposal.Locks(origin.Thread), func(tx *store.Tx) error {
		r := service.Submit(tx, proposal, origin)
		for _, account := range []identity.Account{"U1", "U2"} {
			ruling := service.Decide(tx, approvals.Decision{Account: account, Request: r.ID, Choice: approvals.Approve, Shown: true})
			fmt.Printf("%s: refusal %q\n", account, ruling.Refusal)
		}
		return nil
	}))
	s.Run(ctx, time.Minute)
	// Output:
	// U1: refusal "own_request"
	// U2: refusal ""
	// paging web on the word of [lead2]
}
