package plantool_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/agent/plantool"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
)

// actions are the helpdesk's get_ticket, set_priority and refund, after an edit of its file.
func actions(t *testing.T, edits ...string) []*approvals.Action {
	path, err := helpdesk.InstallWith(t.TempDir(), []byte(strings.NewReplacer(edits...).Replace(string(helpdesk.Config))))
	require.NoError(t, err)
	cfg, err := config.Load(path, config.Options{Simulated: true, Getenv: func(string) (string, bool) { return "", false }})
	require.NoError(t, err)
	backends, err := cfg.Open()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backends.Close()) })
	return backends.Actions
}

func TestTheSchemaTakesAPlanOfTheOfferedActions(t *testing.T) {
	tool, offered := plantool.For(actions(t)[:2])
	require.True(t, offered)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(tool.Schema))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("countersign:plan", document))
	schema, err := compiler.Compile("countersign:plan")
	require.NoError(t, err)

	for action, valid := range map[string]bool{"set_priority": true, "get_ticket": true, "refund": false, approvals.PlanAction: false} {
		plan, err := jsonschema.UnmarshalJSON(strings.NewReader(fmt.Sprintf(`{"items":[{"steps":[{"action":%q,"arguments":{"any":[1]}}]}]}`, action)))
		require.NoError(t, err)
		assert.Equal(t, valid, schema.Validate(plan) == nil, action)
	}
	assert.NotRegexp(t, `"(\$ref|anyOf|oneOf|format|minItems|maxItems)"`, string(tool.Schema))
	assert.LessOrEqual(t, len(tool.Description), 1024)
}

func TestAnActionAddsOnlyItsName(t *testing.T) {
	all := actions(t)
	two, _ := plantool.For(all[:2])
	three, _ := plantool.For(all)
	assert.Len(t, three.Schema, len(two.Schema)+len(`,"refund"`))
}

func TestThereIsNoToolWithoutAWriteOrAFreeName(t *testing.T) {
	for name, offered := range map[string][]*approvals.Action{
		"no actions":  nil,
		"only a read": actions(t)[:1],
		"name taken":  actions(t, "  get_ticket:", "  countersign_plan:"),
	} {
		_, found := plantool.For(offered)
		assert.False(t, found, name)
	}
}
