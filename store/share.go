package store

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// A Share is the part of a queue that depends on one thing, such as a database. If that
// thing hangs, it holds up only the jobs in its share.
type Share struct {
	Name string
	// Limit is how many of its jobs a process runs at once. It takes the place of the limit
	// given to [Queue.Handle].
	Limit int
	// Person is whom the job is for. People take turns, and one person's jobs leave a
	// quarter of the share free for others.
	Person string
}

// In returns the queue through which jobs are added to a share of q. They run q's handler.
func (q Queue[T]) In(share Share) Queue[T] {
	parts := []string{string(q), strconv.Itoa(max(share.Limit, 1)), shortHash(share.Name), shortHash(share.Person)}
	return Queue[T](strings.Join(parts, separator))
}

const (
	separator = "\x1f"
	// afterHashes sorts after every result of shortHash.
	afterHashes = "g"
)

// shortHash turns any text into 16 characters that every backend can index.
func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}

// A backlog names the jobs that start in the order in which they fall due: those of one
// person in one share, or those of a queue that are in no share. Jobs are indexed by it.
type backlog string

func (b backlog) queue() string {
	queue, _, _ := strings.Cut(string(b), separator)
	return queue
}

// share returns how the names of all backlogs in b's share begin, or "" if b is in none.
func (b backlog) share() string {
	return string(b[:strings.LastIndex(string(b), separator)+1])
}

// limit is that of b's share, or 0 if it is in none.
func (b backlog) limit() int {
	_, rest, _ := strings.Cut(string(b), separator)
	digits, _, _ := strings.Cut(rest, separator)
	limit, _ := strconv.Atoi(digits)
	return limit
}
