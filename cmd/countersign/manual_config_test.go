package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
)

// homes says where a fragment belongs that does not start at the top of the file, by its first key.
var homes = map[string][]string{
	"set_priority":  {"actions"},
	"budgets":       {"actions", "restart"},
	"undo":          {"actions", "set_priority"},
	"approve":       {"actions", "restart", "rules"},
	"token_command": {"services", "cloud"},
}

// named are the sections to whose entries a fragment adds. It replaces any other.
var named = []string{"people", "roles", "databases", "services", "actions"}

func parseYAML(t *testing.T, text []byte) *yaml.Node {
	t.Helper()
	var document yaml.Node
	require.NoError(t, yaml.Unmarshal(text, &document), "%s", text)
	return document.Content[0]
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

// complete adds what only base has, in the named sections and along home. The fragment stays as it was written.
func complete(fragment, base *yaml.Node, home []string) {
	for pair := range slices.Chunk(base.Content, 2) {
		key := pair[0].Value
		switch own := valueOf(fragment, key); {
		case own == nil:
			fragment.Content = append(fragment.Content, pair...)
		case len(home) > 0 && key == home[0] && own.Kind == yaml.MappingNode:
			complete(own, pair[1], home[1:])
		case slices.Contains(named, key):
			complete(own, pair[1], nil)
		}
	}
}

// wholeFile sets a block of the manual among the helpdesk's keys and those that it takes for granted.
func wholeFile(t *testing.T, block string) []byte {
	t.Helper()
	file := parseYAML(t, []byte(block))
	if valueOf(file, "version") != nil {
		return []byte(block)
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(block, "- "), ":")
	home := homes[first]
	if first == "approve" && file.Kind == yaml.MappingNode {
		file = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{file}}
	}
	for _, key := range slices.Backward(home) {
		file = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: key}, file}}
	}
	complete(file, parseYAML(t, contentOf(t, "testdata", "assumed.yaml")), home)
	complete(file, parseYAML(t, helpdesk.Config), home)
	if valueOf(file, "agents") != nil {
		i := slices.Index(file.Content, valueOf(file, "agent"))
		file.Content = slices.Delete(file.Content, i-1, i+1)
	}
	text, err := yaml.Marshal(file)
	require.NoError(t, err)
	return text
}

func dummyEnv(name string) (string, bool) {
	switch name {
	case "LISTEN", "SLACK_API_URL", "MODEL":
		return "", false // these have defaults
	case "STORE_URL", "SHOP_URL", "HELPDESK_URL":
		return "postgres://127.0.0.1:1/" + name, true
	case "GITEA_URL", "GITHUB_API_URL", "STRIPE_API_URL", "WALLET_URL":
		return "http://127.0.0.1:1", true
	case "SLACK_APP_TOKEN":
		return "xapp-dummy", true
	case "SLACK_BOT_TOKEN":
		return "xoxb-dummy", true
	}
	return "dummy", true
}

func save(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

// loads holds a file to the loader and to the editors' schema, and returns the loader's warnings.
func loads(t *testing.T, path string) config.Problems {
	t.Helper()
	text := contentOf(t, path)
	cfg, err := config.Load(path, config.Options{Getenv: dummyEnv})
	require.NoError(t, err, "%s", text)
	assert.Empty(t, cfg.Strays)

	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(config.Schema))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("countersign:schema", schema))
	var value any
	require.NoError(t, yaml.Unmarshal(text, &value))
	assert.NoError(t, compiler.MustCompile("countersign:schema").Validate(value))
	return cfg.Warnings
}

func TestManualsConfigurationsLoad(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		dir := t.TempDir()
		save(t, dir, "bot-token", []byte("xoxb-dummy\n"))
		save(t, dir, "audit-key", []byte(strings.Repeat("A", 43)+"=\n"))
		for _, block := range p.blocks["csv"] {
			save(t, dir, "people.csv", []byte(block))
		}
		blocks, tested := p.blocks["yaml"], helpdesk.Config
		if filepath.Base(p.path) == "tutorial.md" { // its blocks add up to one file, and the last has that file's cases
			last := len(blocks) - 1
			tested = []byte(strings.Join(blocks[:last], ""))
			blocks = []string{string(tested), blocks[last]}
		}
		for _, block := range blocks {
			if strings.HasPrefix(block, "cases:") {
				root, output := rootCommand(), &bytes.Buffer{}
				root.SetOut(output)
				root.SetArgs([]string{"policy", "test", "--config", save(t, dir, "tested.yaml", tested), save(t, dir, "cases.yaml", []byte(block))})
				assert.NoError(t, root.ExecuteContext(t.Context()), output)
				continue
			}
			file := wholeFile(t, strings.ReplaceAll(block, "/run/secrets/", ""))
			for _, warning := range loads(t, save(t, dir, "countersign.yaml", file)) {
				// The page on ACP shows agents without a sandbox first, and speaks of this warning.
				assert.Contains(t, warning.Message, "run it in a sandbox", block)
			}
		}
	})
}

func TestExamplesLoad(t *testing.T) {
	examples := filepath.Join(repository, "docs", "examples")
	paths, err := filepath.Glob(filepath.Join(examples, "*.yaml"))
	require.NoError(t, err)
	for _, path := range append(paths, filepath.Join(examples, "receiver", "countersign.yaml")) {
		t.Run(filepath.Base(path), func(t *testing.T) { assert.Empty(t, loads(t, path)) })
	}
}
