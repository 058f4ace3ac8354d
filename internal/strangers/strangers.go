// Package strangers limits how much the server stores and says for people without standing.
//
// Below the rate limit, the server keeps a refused message and tells its sender why. Above it,
// the server keeps only enough to recognise a second delivery and to write the audit record.
// That is 330 to 560 bytes.
//
// The rate never decides whether a message counts. Every message is checked first, and the rate
// is consulted only after a refusal. The transaction is then rolled back, and run again with the
// lock on the counts. So people with standing never wait for that lock, and no denial is dropped.
// The counts are in the store, so replicas share them.
package strangers

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	// Period begins with the first refusal after the last period.
	Period = time.Hour
	// PerAccount is how often one account is turned away in full in a period.
	PerAccount = 10
	// Unlisted is how often all those are, together, who are no active person in the directory.
	// The others are few, and a crowd from outside must not silence what they are told.
	Unlisted = 100

	// Thread is where sessions keep the messages past the rate. [Update] holds its lock for them.
	Thread = "strangers"

	// lock sorts before every other, so that a crowd waits for it while holding none.
	lock store.Lock = "0/strangers"
)

// A Treatment is what to give someone who is turned away.
type Treatment int

// The treatments.
const (
	Full  Treatment = iota
	Last            // as Full, but the account's next is Brief
	Brief           // a record with no text, and no notice
)

// Notice returns what to tell someone in place of text.
func (t Treatment) Notice(text string) string {
	if t == Last {
		return text + " For up to an hour, I will not answer you again about what you may not do."
	}
	return text
}

var tallies = store.Table[tally]("strangers.tally")

// A tally counts the refusals in full of the present period. The rates bound its size.
type tally struct {
	Began    time.Time                `json:"began"`
	Accounts map[identity.Account]int `json:"accounts"`
	Unlisted int                      `json:"unlisted,omitzero"`
}

func (tally) Key() string      { return "now" }
func (tally) Lock() store.Lock { return lock }

func readTally(tx *store.Tx) tally {
	if t, found := tallies.Get(tx, tally{}.Key()); found && tx.Now().Sub(t.Began) < Period {
		return t
	}
	return tally{Began: tx.Now(), Accounts: map[identity.Account]int{}}
}

func (t tally) usedUp(caller identity.Caller) bool {
	return t.Accounts[caller.Account] >= PerAccount || !caller.Known() && t.Unlisted >= Unlisted
}

// PastRate reports whether caller's next refusal would be [Brief].
func PastRate(tx *store.Tx, caller identity.Caller) bool { return readTally(tx).usedUp(caller) }

func count(tx *store.Tx, caller identity.Caller) Treatment {
	t := readTally(tx)
	if t.usedUp(caller) {
		return Brief
	}
	if t.Accounts[caller.Account]++; !caller.Known() {
		t.Unlisted++
	}
	if tallies.Put(tx, t); t.usedUp(caller) {
		return Last
	}
	return Full
}

var errOtherOutcome = errors.New("the transaction was begun for another outcome")

// Update is [store.Store.Update] for something that account sent. fn reports whether it turned
// them away for want of standing, which must not depend on the treatment.
//
// Nearly every sender has standing, so fn first runs without the tally. If it turns them away,
// that is rolled back and it runs again with the treatment that is due.
func Update(ctx context.Context, s *store.Store, dir *identity.Directory, account identity.Account, locks []store.Lock, fn func(*store.Tx, Treatment) (turnedAway bool, _ error)) error {
	for counted := false; ; counted = !counted {
		held := locks
		if counted {
			held = slices.Concat(locks, []store.Lock{lock, approvals.ThreadLock(Thread)})
		}
		err := s.Update(ctx, held, func(tx *store.Tx) error {
			treatment := Full
			if counted {
				treatment = count(tx, dir.Identify(tx, account))
			}
			turnedAway, err := fn(tx, treatment)
			if err == nil && turnedAway != counted {
				return errOtherOutcome
			}
			return err
		})
		if !errors.Is(err, errOtherOutcome) {
			return err
		}
	}
}

// HasNoRole reports whether account is nobody's, or a person's who holds no role at all.
func HasNoRole(tx *store.Tx, dir *identity.Directory, account identity.Account) bool {
	return len(dir.Roles(tx, dir.Identify(tx, account))) == 0
}

// TurnsAway reports whether a decision or an order was refused for want of standing. A refusal
// that tells someone entitled what to do next is not, nor is one that may yet be lifted.
func TurnsAway(tx *store.Tx, dir *identity.Directory, account identity.Account, refusal approvals.Refusal) bool {
	switch refusal {
	case approvals.UnknownPerson, approvals.Deactivated, approvals.NotAPerson, approvals.LacksRole, approvals.NotRequester:
		return true
	case approvals.NoSuchRequest, approvals.AmbiguousID, approvals.Malformed, approvals.AlreadySettled, approvals.NoGrant, approvals.DefinitionChanged:
		return HasNoRole(tx, dir, account) // these come before any check of roles
	}
	return false
}
