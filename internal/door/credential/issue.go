package credential

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

const day = 24 * time.Hour

// How long tokens last if nothing is said, and at most.
const (
	AgentLife       = 90 * day
	MaxAgentLife    = 366 * day
	PersonalLife    = 7 * day
	MaxPersonalLife = 90 * day
)

const (
	maxPersonal = 10 // active, for one person
	// keptFor is how long past its expiry a token is still listed. The audit log keeps it for good.
	keptFor = 90 * day
)

// A Refusal says why a token was not issued or revoked, in words for whoever asked.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Issued is a new token with its secret, which must go to its holder and nowhere else.
type Issued struct {
	Token  Token  `json:"token"`
	Secret string `json:"secret"`
}

// An AgentOrder asks for an agent token. Its caller checks that the actions exist.
type AgentOrder struct {
	Name    string
	Owner   string // a name, e-mail address or account in the directory
	Actions []string
	Channel string
	Life    time.Duration // AgentLife if zero
}

// A PersonalOrder asks for a personal token.
type PersonalOrder struct {
	// Account must come from the door's own authentication of the person, never from a token.
	Account identity.Account
	Name    string        // the route if empty
	Life    time.Duration // PersonalLife if zero
	// Route names the door, for the audit log.
	Route string
}

var (
	// A name labels an agent's words in Slack, so it is kept plain.
	namePattern    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$`)
	channelPattern = regexp.MustCompile(`^[CG][A-Z0-9]{2,31}$`)
)

// IssueAgent makes an agent token.
func IssueAgent(ctx context.Context, s *store.Store, dir *identity.Directory, order AgentOrder) (Issued, error) {
	return updateLocked(ctx, s, func(tx *store.Tx) (Issued, error) {
		owner := dir.Find(tx, order.Owner)
		switch {
		case len(order.Actions) == 0:
			return Issued{}, Refusal("an agent token needs at least one action")
		case !channelPattern.MatchString(order.Channel):
			return Issued{}, Refusal(fmt.Sprintf("%.40q is not a channel's ID, such as C0123456789; Slack shows the ID at the foot of the channel's details", order.Channel))
		case owner == "":
			return Issued{}, Refusal(fmt.Sprintf("the owner %.64q is not a person in the directory", order.Owner))
		}
		return issue(tx, Token{
			ID: s.NewID(), Kind: Agent, Name: order.Name, Owner: identity.Person{Name: owner, Accounts: dir.Accounts(tx, owner)},
			Channel: order.Channel, Actions: slices.Compact(slices.Sorted(slices.Values(order.Actions))),
		}, cmp.Or(order.Life, AgentLife), MaxAgentLife, routeHost)
	})
}

// IssuePersonal makes a personal token for the person who is asking.
func IssuePersonal(ctx context.Context, s *store.Store, dir *identity.Directory, order PersonalOrder) (Issued, error) {
	return updateLocked(ctx, s, func(tx *store.Tx) (Issued, error) { return order.Issue(tx, dir, s.NewID()) })
}

// Issue is [IssuePersonal] in a transaction that holds [Lock]. After an error it has written nothing.
func (order PersonalOrder) Issue(tx *store.Tx, dir *identity.Directory, id string) (Issued, error) {
	caller := dir.Identify(tx, order.Account)
	if !caller.Known() {
		return Issued{}, Refusal("only an active person in the directory can have a personal token")
	}
	active := slices.DeleteFunc(OwnedBy(tx, dir, order.Account), func(t Token) bool { return t.Kind != Personal || t.Status != Active })
	if len(active) >= maxPersonal {
		return Issued{}, Refusal(fmt.Sprintf("you have %d personal tokens, which is the limit; revoke one first", maxPersonal))
	}
	t := Token{ID: id, Kind: Personal, Name: cmp.Or(order.Name, order.Route), Owner: caller.Person, Account: order.Account}
	return issue(tx, t, cmp.Or(order.Life, PersonalLife), MaxPersonalLife, order.Route)
}

func issue(tx *store.Tx, t Token, life, longest time.Duration, route string) (Issued, error) {
	switch {
	case !namePattern.MatchString(t.Name):
		return Issued{}, Refusal("a token's name is 1 to 40 letters, digits, dots, dashes or underscores, and starts with a letter or digit")
	case life < time.Minute || life > longest:
		return Issued{}, Refusal(fmt.Sprintf("%s tokens last from a minute to %d days", t.Kind, longest/day))
	}
	for _, old := range tokens.Scan(tx, store.Range{}) {
		if tx.Now().Sub(old.Token.Expires) > keptFor {
			tokens.Delete(tx, old)
		}
	}
	t.Status, t.Created, t.Expires = Active, tx.Now(), tx.Now().Add(life)
	secret := fmt.Sprintf("cs_%s_%s_%s", t.Kind, t.ID, rand.Text()+rand.Text())
	tokens.Put(tx, storedToken{t, digest(secret), store.Restored(tx)})
	audit(tx, event.TokenCreated, t, t.Account, route)
	return Issued{t, secret}, nil
}

// updateLocked returns what fn did only once that is committed.
func updateLocked[T any](ctx context.Context, s *store.Store, fn func(*store.Tx) (T, error)) (none T, err error) {
	var result T
	if err := s.Update(ctx, []store.Lock{Lock}, func(tx *store.Tx) (err error) { result, err = fn(tx); return err }); err != nil {
		return none, err
	}
	return result, nil
}
