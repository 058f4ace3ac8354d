package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

var record = flag.Bool("record", false, "write the lists that a new release's folder lacks")

// keepsWhatWasReleased fails if today lacks a line that any release has in the named list.
func keepsWhatWasReleased(t *testing.T, list string, today func(release string) []string) {
	releases, err := filepath.Glob("testdata/released/*")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		path, lines := filepath.Join(release, list), today(release)
		if _, err := os.Stat(path); err != nil && *record {
			slices.Sort(lines)
			save(t, release, list, []byte(strings.Join(slices.Compact(lines), "\n")+"\n"))
		}
		released := strings.Split(strings.TrimSpace(string(contentOf(t, path))), "\n")
		assert.Empty(t, slices.DeleteFunc(released, func(line string) bool { return slices.Contains(lines, line) }), "lost since %s", path)
	}
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	keepsWhatWasReleased(t, "commands.txt", func(string) (lines []string) {
		for _, cmd := range everyCommand(rootCommand()) {
			lines = append(lines, cmd.CommandPath())
			describe := func(f *pflag.Flag) {
				lines = append(lines, fmt.Sprintf("%s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type()))
				if f.Shorthand != "" {
					lines = append(lines, fmt.Sprintf("%s -%s is --%s", cmd.CommandPath(), f.Shorthand, f.Name))
				}
			}
			cmd.LocalFlags().VisitAll(describe)
			cmd.InheritedFlags().VisitAll(describe)
		}
		return lines
	})
}

// A schemaNode is the part of a JSON Schema that says which keys a file may have.
type schemaNode struct {
	Ref                 string `json:"$ref"`
	Definitions         map[string]schemaNode
	Properties          map[string]schemaNode
	Items               *schemaNode
	Additional          *schemaNode `json:"additionalProperties"`
	AllOf, AnyOf, OneOf []schemaNode
	Then, Else          *schemaNode
}

func (n *schemaNode) UnmarshalJSON(data []byte) error {
	if data[0] != '{' { // true and false are schemas too, with no keys
		return nil
	}
	type fields schemaNode
	return json.Unmarshal(data, (*fields)(n))
}

// keys lists the path of every key below n. open holds the definitions that lead to n,
// because one may contain itself.
func (n *schemaNode) keys(path string, definitions map[string]schemaNode, open []string) (keys []string) {
	if n == nil {
		return nil
	}
	if name, refers := strings.CutPrefix(n.Ref, "#/definitions/"); refers && !slices.Contains(open, name) {
		keys = new(definitions[name]).keys(path, definitions, append(open, name))
	}
	for name, child := range n.Properties {
		keys = append(append(keys, path+name), child.keys(path+name+".", definitions, open)...)
	}
	for _, variant := range slices.Concat(n.AllOf, n.AnyOf, n.OneOf) {
		keys = append(keys, variant.keys(path, definitions, open)...)
	}
	return slices.Concat(keys, n.Then.keys(path, definitions, open), n.Else.keys(path, definitions, open),
		n.Items.keys(path+"*.", definitions, open), n.Additional.keys(path+"*.", definitions, open))
}

func TestReleasedConfigurationKeysRemain(t *testing.T) {
	var schema schemaNode
	require.NoError(t, json.Unmarshal(config.Schema, &schema))
	keepsWhatWasReleased(t, "keys.txt", func(string) []string { return schema.keys("", schema.Definitions, nil) })
}

// A changed version would end the open requests and grants of everyone who upgrades.
func TestReleasedConfigurationsKeepTheirPolicyVersions(t *testing.T) {
	getenv := func(name string) (string, bool) {
		if strings.HasSuffix(name, "_URL") {
			return "https://example.com/", true
		}
		return "/srv/countersign", name != "LISTEN"
	}
	keepsWhatWasReleased(t, "policy_versions.txt", func(release string) (lines []string) {
		paths, err := filepath.Glob(filepath.Join(release, "configurations", "*.yaml"))
		require.NoError(t, err)
		for _, path := range paths {
			cfg, err := config.Load(path, config.Options{Getenv: getenv, Simulated: true})
			require.NoError(t, err)
			for _, action := range cfg.Actions {
				lines = append(lines, filepath.Base(path)+" "+action.Name()+" "+action.Version())
			}
		}
		return lines
	})
}
