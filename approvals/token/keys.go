package token

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
)

const (
	// keysLast bounds how long a revoked key is still believed.
	keysLast = time.Minute
	// fetchPause keeps made-up key IDs from turning into load on Countersign.
	fetchPause = 5 * time.Second

	fetchTimeout = 10 * time.Second
	maxKeySet    = 1 << 20 // the most bytes of published keys that are read
)

type keySet struct {
	byID    map[string]ed25519.PublicKey
	fetched time.Time
}

// A keyCache serves a known key without waiting for a fetch that another token caused.
type keyCache struct {
	url    string
	client *http.Client
	known  atomic.Pointer[keySet]

	fetching sync.Mutex
	tried    time.Time
	failure  error // of the last try
}

func (c *keyCache) cached(id string) ed25519.PublicKey {
	if set := c.known.Load(); set != nil && time.Since(set.fetched) < keysLast {
		return set.byID[id]
	}
	return nil
}

func (c *keyCache) find(ctx context.Context, id string) (ed25519.PublicKey, error) {
	if key := c.cached(id); key != nil {
		return key, nil
	}
	c.fetching.Lock()
	defer c.fetching.Unlock()
	if c.cached(id) == nil && time.Since(c.tried) >= fetchPause {
		// A caller who hangs up must not use up everyone's fetch.
		c.failure = c.fetch(context.WithoutCancel(ctx))
		c.tried = time.Now()
	}
	if key := c.cached(id); key != nil {
		return key, nil
	}
	if c.failure != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoKeys, c.failure)
	}
	return nil, ErrInvalid
}

func (c *keyCache) fetch(ctx context.Context) error {
	set := &keySet{byID: map[string]ed25519.PublicKey{}, fetched: time.Now()}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url, nil)
	if err != nil {
		return err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the answer was %d", response.StatusCode)
	}
	var published jose.JSONWebKeySet
	if err := json.UnmarshalRead(io.LimitReader(response.Body, maxKeySet), &published); err != nil {
		return err
	}
	for _, key := range published.Keys {
		if public, ok := key.Key.(ed25519.PublicKey); ok {
			set.byID[key.KeyID] = public
		}
	}
	c.known.Store(set)
	return nil
}
