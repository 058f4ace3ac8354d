package proof

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

type fault string

const (
	crashBefore  fault = "crash before"
	crashAfter   fault = "crash after"
	failure      fault = "failure"
	falseFailure fault = "success reported as failure"
)

var allFaults = []fault{crashBefore, crashAfter, failure, falseFailure}

// A kind is what the bot reaches out to.
type kind string

const (
	toStore kind = "commit"
	toSlack kind = "slack"
	toSQL   kind = "sql"
	toBank  kind = "http"
	toModel kind = "model"
	// toSocket is the Socket Mode connection: its opening, and each frame either way.
	toSocket kind = "socket"
	// toUpkeep is what a store in PostgreSQL commits by itself, such as claims and leases.
	toUpkeep kind = "upkeep"
)

// A point is the nth commit or call from one site that follows a person's act. The bot
// comes to rest between acts, so however its goroutines interleave, they do not renumber
// one another's points.
type point struct {
	act  int
	kind kind
	site string
	nth  int
}

func (p point) String() string { return fmt.Sprintf("act %d %s %s #%d", p.act, p.kind, p.site, p.nth) }

// A trap notes the points that a run passes, and springs one fault at one of them.
type trap struct {
	at    point
	fault fault // empty in a clean run

	mu     sync.Mutex
	act    int // zero until the path's own part begins
	passed []point
	counts map[point]int
	sprung bool
	// prelude is the site after which the bot is to crash, before any point counts.
	prelude string
}

// set begins the part of a path whose points count.
func (t *trap) set() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts = map[point]int{}
}

// setOnCrash crashes the bot after its next call from site, and begins that part there.
func (t *trap) setOnCrash(site string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.prelude = site
}

// spare ends that part.
func (t *trap) spare() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.act, t.counts = 0, nil
}

func (t *trap) nextAct() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts != nil {
		t.act++
	}
}

func (t *trap) meet(k kind, site string) fault {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.prelude != "" && strings.HasPrefix(site, t.prelude) {
		t.prelude, t.act, t.counts = "", 1, map[point]int{}
		return crashAfter
	}
	if t.act == 0 {
		return ""
	}
	p := point{t.act, k, site, 0}
	t.counts[p]++
	p.nth = t.counts[p]
	if t.passed = append(t.passed, p); p != t.at {
		return ""
	}
	t.sprung = true
	return t.fault
}

func (t *trap) result() (passed []point, sprung bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.passed), t.sprung
}

var (
	errDead     = errors.New("this incarnation has crashed")
	errInjected = errors.New("injected failure")
)

// A life is one incarnation of the bot. Once it has died nothing of its gets through, and
// it learns nothing of what was under way.
type life struct {
	trap     *trap
	alive    context.Context
	end      context.CancelFunc
	renewed  chan struct{} // wakes a call that waits for a lease to be renewed
	mu       sync.Mutex
	underWay sync.WaitGroup
}

func (l *life) die() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end()
}

func (l *life) dead() bool { return l.alive.Err() != nil }

// during returns a context that ends with ctx or with the life.
func (l *life) during(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(l.alive, cancel)
	return ctx
}

func (l *life) enter() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.dead() {
		return false
	}
	l.underWay.Add(1)
	return true
}

// pass is the one gate on every commit and call.
func (l *life) pass(k kind, site string, do func() error) error {
	if !l.enter() {
		return errDead
	}
	defer l.underWay.Done()
	f, err := l.trap.meet(k, site), errInjected
	if f != crashBefore && f != failure {
		err = do()
	}
	if f == crashBefore || f == crashAfter {
		l.die()
	}
	switch {
	case l.dead():
		return errDead
	case f == falseFailure:
		return errInjected
	}
	return err
}

const module = "github.com/countersign-dev/countersign"

var receiverOrClosure = regexp.MustCompile(`\(.*\)\.|(\.func\d+|\.gowrap\d+|\.\d+|-fm|\[\.\.\.\])+$`)

// plumbing matches the functions that every commit or transaction goes through.
var plumbing = regexp.MustCompile(`^(proof|store)\.|\.(call|transact|use|Handle)$`)

// caller names a site by the two innermost functions on the stack that are not plumbing.
func caller() string {
	stack := make([]uintptr, 48)
	frames := runtime.CallersFrames(stack[:runtime.Callers(2, stack)])
	var names []string
	for more := true; more && len(names) < 2; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name := receiverOrClosure.ReplaceAllString(path.Base(frame.Function), "")
		if strings.HasPrefix(frame.Function, module) && !plumbing.MatchString(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, "<")
}
