package identity_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// Two accounts are one person, and an account that is not listed is nobody.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	s, err := store.Open(ctx, store.Options{Path: filepath.Join(dir, "store.db")})
	check(err)
	defer func() { check(errors.Join(s.Close(), os.RemoveAll(dir))) }()

	directory, err := identity.NewDirectory(
		[]identity.Listing{{Name: "lead1", Accounts: []identity.Account{"U0DESK", "U0PHONE"}}},
		map[string]identity.Role{"leads": {People: []string{"lead1"}}},
	)
	check(err)
	check(s.View(ctx, func(tx *store.Tx) error {
		for _, account := range []identity.Account{"U0DESK", "U0PHONE", "U0STRANGER"} {
			caller := directory.Identify(tx, account)
			fmt.Printf("%s is %q, with the roles %v\n", account, caller.Person.Name, directory.Roles(tx, caller))
		}
		return nil
	}))
	// Output:
	// U0DESK is "lead1", with the roles [leads]
	// U0PHONE is "lead1", with the roles [leads]
	// U0STRANGER is "", with the roles []
}
