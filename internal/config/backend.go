package config

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/sqlaction"
)

// A builder makes a fact's source, or an action's runner, on one set of back ends. It
// lets a [Config] describe a call without holding the pool or process that makes it.
type builder[T any] func(*Backends) (T, error)

// constant is the builder of something that needs no back end.
func constant[T any](value T) builder[T] {
	return func(*Backends) (T, error) { return value, nil }
}

// A backendReader reads its own key under a fact or under run, given the action's
// argument names. It returns nil only if a problem has been reported.
type backendReader struct {
	source func(l *loader, n *node, args []string) builder[approvals.Source]
	runner func(l *loader, n *node, args []string) builder[approvals.Runner]
}

const maxFactTimeout = 2 * time.Minute // as approvals allows a proposal

var backends = map[string]backendReader{
	"exec": {(*loader).readCommandSource, (*loader).readCommandRunner},
	"mcp":  {(*loader).readToolSource, (*loader).readToolRunner},
	"http": {onService((*loader).readHTTPSource), onService((*loader).readHTTPRunner)},
	"sql":  {(*loader).readSQLSource, (*loader).readSQLRunner},
}

func (l *loader) readSource(n *node, args []string) builder[approvals.Source] {
	refuseMisplacedRows(n)
	if chosen := chooseBackend(n, "bind", "select"); chosen != nil {
		if timeout := chosen.get("timeout"); timeout.duration(0) > maxFactTimeout {
			timeout.fail("all of an action's facts must be read within %s, so this would be cut short", maxFactTimeout)
		}
		if source := backends[chosen.key].source(l, chosen, args); source != nil && chosen.key == "sql" {
			return source
		} else if source != nil {
			return func(b *Backends) (approvals.Source, error) {
				inner, err := source(b)
				return sqlaction.Outside(inner), err
			}
		}
	}
	return constant[approvals.Source](missingSource{})
}

func (l *loader) readRunner(n *node, args []string) builder[approvals.Runner] {
	if !n.given() {
		return constant[approvals.Runner](nil) // Compile says so
	}
	if chosen := chooseBackend(n, "select", "caller"); chosen != nil {
		if runner := backends[chosen.key].runner(l, chosen, args); runner != nil {
			return runner
		}
	}
	return constant[approvals.Runner](missingRunner{})
}

// chooseBackend returns the one entry of n that names a back end.
func chooseBackend(n *node, otherKeys ...string) *node {
	names := slices.Sorted(maps.Keys(backends))
	keys := slices.Concat(names, otherKeys)
	n.children = slices.DeleteFunc(n.children, func(child *node) bool {
		unsupported := n.kind == mapping && child.kind == mapping && closest(child.key, keys) == ""
		if unsupported {
			n.failAt(child.line, "the back end %s is not supported by this version; choose from %s", quoteKey(child.key), strings.Join(names, ", "))
		}
		return unsupported
	})
	n.object(keys...)
	chosen := slices.DeleteFunc(names, func(name string) bool { return !n.has(name) })
	if len(chosen) == 1 {
		return n.get(chosen[0])
	}
	if !n.failed {
		n.fail("give exactly one back end, as in `sql: {db: NAME, query: SELECT …}`")
	}
	return nil
}

// These stand in for a back end that was wrong, so that the rest of its action can
// be checked. They never leave a failed load.
type (
	missingSource struct{ approvals.Source }
	missingRunner struct{ approvals.Runner }
)

func (missingSource) Describe() string { return "" }
func (missingRunner) Describe() string { return "" }
func (missingRunner) Target() string   { return "" }
