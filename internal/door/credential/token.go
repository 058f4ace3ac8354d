package credential

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// A Kind says who holds a token.
type Kind string

// The kinds of token.
const (
	Agent    Kind = "agent"
	Personal Kind = "personal"
)

// A Status says whether a token still works, or why not.
type Status string

// The statuses.
const (
	Active  Status = "active"
	Expired Status = "expired"
	Revoked Status = "revoked"
	// Void is any token from before a restore, which may have been revoked after the backup.
	Void Status = "void"
)

// The reasons to refuse a secret. Only its true holder gets further than the first.
var (
	ErrUnknown    = errors.New("the token is not one that this server issued")
	ErrExpired    = errors.New("the token has expired")
	ErrRevoked    = errors.New("the token has been revoked")
	ErrVoid       = errors.New("the server was restored from a backup, which ended every earlier token")
	ErrReassigned = errors.New("the account that obtained the token is now another person's")
)

// A Token is all that is known of one, without its secret.
type Token struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Owner is the person as they were when it was issued.
	Owner identity.Person `json:"owner"`
	// Account obtained a personal token.
	Account identity.Account `json:"account,omitempty"`
	// Actions and Channel bound an agent token.
	Actions []string `json:"actions,omitempty"`
	Channel string   `json:"channel,omitempty"`

	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	// Status is as of the transaction that read the token.
	Status Status `json:"status"`
}

// Lock guards all tokens, which change seldom.
const Lock store.Lock = "credential/tokens"

var tokens = store.Table[storedToken]("credential.tokens")

type storedToken struct {
	Token  Token  `json:"token"`
	Digest []byte `json:"digest"`
	// Era is the store's last restore when it was issued. Unlike an order of times, that trusts no clock.
	Era time.Time `json:"era,omitzero"`
}

func (r storedToken) Key() string      { return r.Token.ID }
func (r storedToken) Lock() store.Lock { return Lock }

func (r storedToken) view(tx *store.Tx) Token {
	t := r.Token
	switch {
	case t.Status != Active:
	case !tx.Now().Before(t.Expires):
		t.Status = Expired
	case !r.Era.Equal(store.Restored(tx)):
		t.Status = Void
	}
	return t
}

// A secret names its kind, for people and secret scanners, and its ID, for the look-up.
var secretPattern = regexp.MustCompile(`^cs_(?:agent|personal)_([0-9A-Z]{26})_[A-Z2-7]{26,64}$`)

// A secret is random, so a fast hash is as good as a slow one.
func digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Authenticate returns the token that secret belongs to, if it works now.
func Authenticate(tx *store.Tx, dir *identity.Directory, secret string) (Token, error) {
	match := secretPattern.FindStringSubmatch(secret)
	if match == nil {
		return Token{}, ErrUnknown
	}
	if r, _ := tokens.Get(tx, match[1]); subtle.ConstantTimeCompare(r.Digest, digest(secret)) != 1 {
		return Token{}, ErrUnknown
	}
	return Check(tx, dir, match[1])
}

// Check returns a token that was authenticated earlier, if it still works.
func Check(tx *store.Tx, dir *identity.Directory, id string) (Token, error) {
	r, found := tokens.Get(tx, id)
	t := r.view(tx)
	switch {
	case !found:
		return Token{}, ErrUnknown
	case t.Status == Expired:
		return Token{}, ErrExpired
	case t.Status == Void:
		return Token{}, ErrVoid
	case t.Status != Active:
		return Token{}, ErrRevoked
	case t.Kind == Personal:
		// An account that has become nobody's can do nothing, and is refused as on any route.
		if now := dir.Identify(tx, t.Account).Person.Name; now != "" && now != t.Owner.Name {
			return Token{}, ErrReassigned
		}
	}
	return t, nil
}

// List returns every token, newest first.
func List(tx *store.Tx) (list []Token) {
	for _, r := range tokens.Scan(tx, store.Range{Reverse: true}) {
		list = append(list, r.view(tx))
	}
	return list
}

// OwnedBy returns the tokens, of both kinds, that account's person owns, newest first.
func OwnedBy(tx *store.Tx, dir *identity.Directory, account identity.Account) []Token {
	caller := dir.Identify(tx, account)
	return slices.DeleteFunc(List(tx), func(t Token) bool { return !t.ownedBy(caller) })
}

func (t Token) ownedBy(caller identity.Caller) bool {
	return caller.Known() && caller.Person.Name == t.Owner.Name
}
