package event_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/audit/event"
)

func TestAllHoldsEveryConstantOnce(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "event.go", nil, 0)
	require.NoError(t, err)
	var declared []event.Name
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
				declared = append(declared, event.Name(strings.Trim(literal.Value, `"`)))
			}
		}
	}
	assert.ElementsMatch(t, declared, event.All)
}

func TestOnlyAListedEventCanBeWritten(t *testing.T) {
	written, err := json.Marshal(event.DecisionRefused)
	require.NoError(t, err)
	assert.JSONEq(t, `"decision_refused"`, string(written))

	_, err = json.Marshal(event.Name("decision_refsued"))
	assert.ErrorContains(t, err, `there is no event "decision_refsued"`)
}
