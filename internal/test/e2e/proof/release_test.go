package proof

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// switches are the fields and the method by which tests make things go wrong. No flag,
// file or variable can hold a function or call a method: only code can.
var switches = []string{"AroundCommit", "AroundCall", "Fail"}

func TestReleaseCannotSetAFaultSwitch(t *testing.T) {
	t.Parallel()
	packages, files := linked(t, module+"/cmd/countersign")
	for _, name := range []string{"testing", "pgregory.net/rapid", module + "/internal/test/rig"} {
		assert.NotContains(t, packages, name)
	}
	// These two pass on what their own caller set, and no caller sets anything.
	assert.ElementsMatch(t, []string{"app: AroundCommit = opts.AroundCommit", "app: AroundCall = a.opts.AroundCall"}, settings(t, files))

	_, files = linked(t, module+"/internal/test/rig")
	assert.Subset(t, settings(t, files), []string{"rig: AroundCommit = r.opts.AroundCommit", "rig: AroundCall = r.opts.AroundSQL"},
		"the search misses the switches that the rig does set")
}

// linked lists all that a package links, and this module's files among that for any platform or tag.
func linked(t *testing.T, target string) (packages, files []string) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{.ImportPath}} {{.Dir}}", target).Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(listing)) {
		name, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		if packages = append(packages, name); strings.HasPrefix(name, module) {
			found, err := filepath.Glob(filepath.Join(dir, "*.go"))
			require.NoError(t, err)
			files = append(files, slices.DeleteFunc(found, func(f string) bool { return strings.HasSuffix(f, "_test.go") })...)
		}
	}
	return packages, files
}

// settings returns each place that gives a switch a value, takes its address or arms a fault.
func settings(t *testing.T, files []string) (found []string) {
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		note := func(target, value ast.Expr) {
			if selector, ok := target.(*ast.SelectorExpr); ok {
				target = selector.Sel
			}
			if name := types.ExprString(target); slices.Contains(switches, name) {
				found = append(found, file.Name.Name+": "+name+" = "+types.ExprString(value))
			}
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.KeyValueExpr:
				note(n.Key, n.Value)
			case *ast.AssignStmt:
				for i, target := range n.Lhs {
					note(target, n.Rhs[min(i, len(n.Rhs)-1)])
				}
			case *ast.UnaryExpr:
				note(n.X, n)
			case *ast.CallExpr:
				if len(n.Args) == 2 { // as Sim.Fail has
					note(n.Fun, n)
				}
			}
			return true
		})
	}
	return found
}
