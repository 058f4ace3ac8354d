package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/mcpaction"
)

// These let a program that drafts YAML ask the very code that will read it.

// ParseDocuments reads any YAML, and words a mistake as it is worded for the configuration.
func ParseDocuments(text string) (documents []*yaml.Node, line int, mistake string) {
	documents, err := parseDocuments(text)
	if err != nil {
		line, mistake = explainSyntax(text, err)
	}
	return documents, line, mistake
}

// AcceptsName reports whether name will do for both an action and an argument.
func AcceptsName(name string) bool {
	return identifier.MatchString(name) && name != approvals.PlanAction &&
		!slices.Contains(celWords, name) && !slices.Contains(controlWords, strings.ToLower(name))
}

// AcceptsArgument reports whether schema, which is one line of YAML, will do for an
// argument when margin levels of nesting surround it.
func AcceptsArgument(schema string, margin int) bool {
	l := &loader{opts: Options{Getenv: func(string) (string, bool) { return "", false }}}
	root := l.parseYAML("", []byte("x: "+schema))
	if root == nil || root.height() > maxNesting-margin {
		return false
	}
	_, flaws := approvals.Compile(approvals.Definition{Arguments: readArguments(root)})
	return len(l.problems) == 0 && !slices.ContainsFunc(flaws, func(f approvals.Flaw) bool { return f.Path[0] == "args" })
}

func (n *node) height() (height int) {
	for _, child := range n.children {
		height = max(height, 1+child.height())
	}
	return height
}

// ReadMCPServers reads the key mcp_servers in text as if it stood in the file at path.
func ReadMCPServers(text, path string) (servers map[string]mcpaction.Endpoint, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	l := &loader{opts: Options{Getenv: os.LookupEnv}, dir: filepath.Dir(path)}
	if root := l.parseYAML("", []byte(text)); root != nil {
		servers = l.readMCPServers(root.get("mcp_servers"))
	}
	if len(l.problems) > 0 {
		return nil, errors.New(l.problems[0].Message)
	}
	return servers, nil
}

// Unshared returns the included file that keeps a back end for its own actions, if one does.
func (c *Config) Unshared(section, name string) (file string) { return c.unshared[section+"."+name] }

func unsharedBackends(files []*node) map[string]string {
	unshared := map[string]string{}
	for _, file := range files {
		for _, b := range backendNames {
			for _, entry := range file.get(b.section).children {
				if file.has("actions") {
					unshared[b.section+"."+entry.key] = file.file
				}
			}
		}
	}
	return unshared
}
