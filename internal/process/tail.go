package process

import (
	"strings"
	"sync"
)

const (
	tailBytes = 16 << 10
	lastRunes = 200 // the most characters of a program's words in an error
)

// A Tail keeps the end of what a program writes, which is where it says what went wrong.
type Tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p[max(len(p)-tailBytes, 0):]...)
	t.kept = t.kept[max(len(t.kept)-tailBytes, 0):]
	return len(p), nil
}

// LastWords returns one short line. Redact sees far more than that, so that no
// secret escapes it by being cut in two.
func (t *Tail) LastWords(redact func(string) string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	words := []rune(strings.Join(strings.Fields(redact(string(t.kept))), " "))
	if len(words) > lastRunes {
		return "…" + string(words[len(words)-lastRunes:])
	}
	return string(words)
}
