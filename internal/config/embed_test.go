package config_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/countersign-dev/countersign/internal/config"
)

func compileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(config.Schema))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("countersign:schema", document))
	schema, err := compiler.Compile("countersign:schema")
	require.NoError(t, err)
	return schema
}

func parse(t *testing.T, text string) (value any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

func manual(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/reference/configuration.md")
	require.NoError(t, err)
	return string(text)
}

func TestSchemaJudgesTheReference(t *testing.T) {
	schema := compileSchema(t)
	assert.NoError(t, schema.Validate(parse(t, reference)))
	assert.Error(t, schema.Validate(parse(t, edit(t, "quorum: 2", "quorum: 0"))))
}

// The loader lists a section's keys when it meets an unknown one, so the test plants
// one in each section of the reference file and of the examples.
func TestSchemaAndManualHaveTheLoadersKeys(t *testing.T) {
	dir, document, text := t.TempDir(), parse(t, reference+"\naudit: {}\n"), manual(t)
	backEnds := []string{"http", "mcp", "exec"}
	for _, page := range backEnds {
		more, err := os.ReadFile("../../docs/connecting/" + page + ".md")
		require.NoError(t, err)
		text += string(more)
	}
	checked := map[*jsonschema.Schema]bool{}
	var walk func(*jsonschema.Schema, any)
	walk = func(schema *jsonschema.Schema, value any) {
		if schema == nil || path.Base(schema.Location) == "secret" {
			return
		}
		for _, other := range append([]*jsonschema.Schema{schema.Ref}, schema.AnyOf...) {
			walk(other, value)
		}
		if list, ok := value.([]any); ok {
			items, _ := schema.Items.(*jsonschema.Schema)
			for _, item := range list {
				walk(items, item)
			}
		}
		section, _ := value.(map[string]any)
		if section != nil && schema.Properties != nil && !checked[schema] {
			checked[schema] = true
			section["zzzzzz"] = 1
			planted, err := json.Marshal(document)
			require.NoError(t, err)
			delete(section, "zzzzzz")
			_, listed, _ := strings.Cut(refuse(t, dir, string(planted), env()).Error(), "the keys here are ")
			listed, _, _ = strings.Cut(listed, "\n")
			keys := strings.Split(listed, ", ")
			// An acp agent's keys have a test and a page of their own.
			known := slices.DeleteFunc(slices.Collect(maps.Keys(schema.Properties)), func(key string) bool {
				return strings.HasPrefix(schema.Properties[key].Description, "For acp:")
			})
			if slices.Contains(backEnds, path.Base(schema.Location)) {
				assert.Subset(t, known, keys, schema.Location) // a fact and a run each take some
			} else {
				assert.ElementsMatch(t, keys, known, schema.Location)
			}
			for _, key := range keys {
				assert.True(t, regexp.MustCompile("[`.]"+key+"[`.:]").MatchString(text), "the manual lacks %s", key)
			}
		}
		named, _ := schema.AdditionalProperties.(*jsonschema.Schema)
		for key, child := range section {
			walk(schema.Properties[key], child)
			walk(named, child)
		}
	}
	schema := compileSchema(t)
	walk(schema, document)
	for _, more := range []string{withUndo(t, goodUndo), withWindow(t, `{cron: "@daily", zone: UTC, for: 4h}`), withLabel(t, "returns: {trusted: all}"), withSchedule(t, "", "")} {
		document = parse(t, more)
		assert.NoError(t, schema.Validate(document))
		walk(schema, document)
	}
	examples, err := filepath.Glob("../../docs/examples/*.yaml")
	require.NoError(t, err)
	for _, file := range examples {
		example, err := os.ReadFile(file)
		require.NoError(t, err)
		document = parse(t, string(example))
		assert.NoError(t, schema.Validate(document), file)
		walk(schema, document)
	}

	const notInReference = 5 // {file: PATH}, people as a list, and three kinds of credential
	assert.Len(t, checked, bytes.Count(config.Schema, []byte(`"additionalProperties": false`))-notInReference)
}

func TestStarterWorksWithItsDatabase(t *testing.T) {
	dir := t.TempDir()
	cfg := load(t, dir, string(config.Starter), env())
	assert.Empty(t, cfg.Warnings)
	assert.True(t, cfg.Slack.SocketMode)
	assert.NoError(t, compileSchema(t).Validate(parse(t, string(config.Starter))))

	db, err := sql.Open("sqlite", filepath.Join(dir, config.StarterDatabase))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	_, err = db.Exec(config.StarterSQL)
	require.NoError(t, err)
	assert.NoError(t, open(t, cfg).Databases["notes"].Ping(t.Context()))
	_, statement, _ := strings.Cut(string(config.Starter), "exec: ")
	_, err = db.Exec(statement, sql.Named("text", "Hello"))
	assert.NoError(t, err)
}
