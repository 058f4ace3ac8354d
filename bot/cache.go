package bot

import (
	"sync"
	"time"
)

// maxCached bounds a cache. A full one starts afresh.
const maxCached = 10_000

// A cache remembers answers from Slack for a while. The zero cache is ready to use.
type cache[T any] struct {
	mu      sync.Mutex
	entries map[string]cached[T]
}

type cached[T any] struct {
	value T
	read  time.Time
}

// get returns a value no older than life. Errors are not remembered.
func (c *cache[T]) get(key string, life time.Duration, read func() (T, error)) (T, error) {
	if value, found := c.fresh(key, life); found {
		return value, nil
	}
	value, err := read()
	if err == nil {
		c.put(key, value)
	}
	return value, err
}

// fresh returns a value no older than life, if there is one.
func (c *cache[T]) fresh(key string, life time.Duration) (value T, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, found := c.entries[key]; found && time.Since(entry.read) < life {
		return entry.value, true
	}
	return value, false
}

func (c *cache[T]) put(key string, value T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || len(c.entries) >= maxCached {
		c.entries = map[string]cached[T]{}
	}
	c.entries[key] = cached[T]{value, time.Now()}
}

// peek returns a value of any age, or else the zero value.
func (c *cache[T]) peek(key string) T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key].value
}

func (c *cache[T]) forget(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}

func (c *cache[T]) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = nil
}
