package session

import (
	"context"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/approvals/token"
	"github.com/countersign-dev/countersign/store"
)

// retryWindow is how long after an outsider was given an outcome the same call counts as a retry.
// The answer may have been lost on its way.
const retryWindow = 10 * time.Minute

var callKeys = store.Table[callKey]("session.call_keys")

// A callKey leads from a call to the request that it made.
type callKey struct {
	Outsider string `json:"outsider"`
	Name     string `json:"name"`
	Body     string `json:"body"` // a digest
	Request  string `json:"request"`
}

func (k callKey) Key() string      { return k.Outsider + "/" + k.Name }
func (k callKey) Lock() store.Lock { return outsiderLock(k.Outsider) }

// key has no Name if the call cannot be known again.
func (v *outsideCall) key() callKey {
	arguments, err := token.DigestJSON(v.Arguments)
	if err != nil { // they will be refused
		arguments = token.Digest(v.Arguments)
	}
	k := callKey{Outsider: v.outsider.ID, Body: token.Digest(fmt.Appendf(nil, "%q", []string{v.Conversation, v.Action, arguments, v.Words}))}
	if v.Inferred {
		k.Name = "inferred/" + k.Body
	} else if v.Key != "" {
		k.Name = "given/" + token.Digest([]byte(v.Key))
	}
	return k
}

func (v *outsideCall) findRepeat(tx *store.Tx) (Errand, bool, error) {
	is := v.key()
	was, found := callKeys.Get(tx, is.Key())
	if !found {
		return Errand{}, false, nil
	}
	if was.Body != is.Body {
		return Errand{}, false, &Rebuff{KeyReused, fmt.Sprintf("This key made request %s, with another body. Use a new key for a new request.", was.Request)}
	}
	e, kept := outsideRequests.Get(tx, outsideRequest{Outsider: was.Outsider, Request: was.Request}.Key())
	if !kept && v.Inferred {
		return Errand{}, false, nil
	} else if !kept {
		return Errand{}, false, &Rebuff{KeyReused, fmt.Sprintf("This key made request %s, which is so old that it has been deleted.", was.Request)}
	}
	r := e.view(tx)
	over := !hasEffect(r.Request) && !r.Gated() || r.ID == v.Again || !e.Heard.IsZero() && tx.Now().Sub(e.Heard) >= retryWindow
	return r, !v.Inferred || !r.State.Settled() || !over, nil
}

func (v *outsideCall) remember(tx *store.Tx) {
	if k := v.key(); k.Name != "" {
		k.Request = v.request.ID
		callKeys.Put(tx, k)
	}
}

// Heard notes that o is being given the outcome of a request.
func (s *Service) Heard(ctx context.Context, o Outsider, r Errand) error {
	if !r.State.Settled() || !hasEffect(r.Request) && !r.Gated() {
		return nil
	}
	return s.cfg.Store.Update(ctx, []store.Lock{approvals.ThreadLock(r.Thread)}, func(tx *store.Tx) error {
		if e, own := outsideRequests.Get(tx, outsideRequest{Outsider: o.ID, Request: r.ID}.Key()); own && e.Heard.IsZero() {
			e.Heard = tx.Now()
			outsideRequests.Put(tx, e)
		}
		return nil
	})
}
