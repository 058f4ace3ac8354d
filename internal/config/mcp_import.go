package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/internal/backend/mcpaction"
)

// An MCPImport asks for draft actions for the tools of one server.
type MCPImport struct {
	// Server is one of the configuration's, unless Command or URL is set.
	Server  string
	Command []string
	URL     string
	// Env and TokenEnv name variables for such a server, which the draft refers to.
	Env      []string
	TokenEnv string

	// By are the roles that approve.
	By []string
	// Path is the configuration that the draft is for. Config is nil if there is none yet.
	Path   string
	Config *Config
}

// Draft asks the server for its tools and returns YAML to paste.
//
// All that a server says is taken for hostile. Its prose goes into comments, where no
// agent reads it. Its names and values are quoted and escaped, and of its schemas only
// what this package accepts is kept.
func (i MCPImport) Draft(ctx context.Context) (string, error) {
	endpoint, entry, err := i.endpoint()
	if err != nil {
		return "", err
	}
	server := mcpaction.NewServer(endpoint)
	defer server.Close()
	tools, err := server.Tools(ctx)
	if err != nil {
		return "", err
	}
	if len(tools) == 0 {
		return "", fmt.Errorf("MCP server %s has no tools", i.Server)
	}
	taken := nameSet{}
	if i.Config != nil {
		for _, action := range i.Config.Actions {
			taken.name(action.Name())
		}
	}
	var out strings.Builder
	out.WriteString(entry + draftHeading)
	for _, tool := range tools {
		out.WriteString(i.draftAction(tool, taken) + "\n")
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

const draftHeading = `# Keep the actions that you want, describe each in your own words, and narrow its arguments.
# Comments quote the server, which may lie. If your file has this key already, paste what is under it.
actions:
`

// endpoint reads a new server from the very text that will be pasted.
func (i MCPImport) endpoint() (endpoint mcpaction.Endpoint, entry string, err error) {
	var found bool
	if i.Config != nil {
		endpoint, found = i.Config.MCPServers[i.Server]
	}
	if len(i.Command) == 0 && i.URL == "" {
		if !found {
			return endpoint, "", fmt.Errorf("%s has no MCP server %q; add it under mcp_servers, or give its --url, or its command after --", i.Path, i.Server)
		}
		return endpoint, "", nil
	}
	if found {
		return endpoint, "", fmt.Errorf("%s has an MCP server %q already; give only its name, or choose another", i.Path, i.Server)
	}
	entry = "mcp_servers:\n  " + yamlKey(i.Server) + ":\n"
	if len(i.Command) > 0 {
		entry += "    command: " + yamlList(i.Command) + "\n"
	}
	if len(i.Env) > 0 {
		entry += "    env:\n"
	}
	for _, name := range i.Env {
		entry += "      " + yamlKey(name) + ": " + strconv.Quote("${"+name+"}") + "\n"
	}
	if i.URL != "" {
		entry += "    url: " + yamlText(i.URL) + "\n"
	}
	if i.TokenEnv != "" {
		entry += "    token: " + strconv.Quote("${"+i.TokenEnv+"}") + "\n"
	}
	path, err := filepath.Abs(i.Path)
	if err != nil {
		return endpoint, "", err
	}
	l := &loader{opts: Options{Getenv: os.LookupEnv}, dir: filepath.Dir(path)}
	if root := l.parseYAML("", []byte(entry)); root != nil {
		endpoint, found = l.readMCPServers(root.get("mcp_servers"))[i.Server]
	}
	if len(l.problems) > 0 {
		return endpoint, "", errors.New(l.problems[0].Message)
	}
	if !found {
		return endpoint, "", errors.New("give the server a name without spaces around it")
	}
	return endpoint, entry + "\n", nil
}

// plainName is a tool's or a parameter's name that means the same after a trip through the file.
var plainName = regexp.MustCompile(`^[\w$@./:\[\]-]{1,128}$`)

func (i MCPImport) draftAction(tool *mcp.Tool, taken nameSet) string {
	leftOut := func(reason string) string {
		return "  # Left out, because " + reason + ": " + comment(tool.Name) + "\n"
	}
	if !plainName.MatchString(tool.Name) {
		return leftOut("its name has unusual characters")
	}
	input, _ := tool.InputSchema.(jsonObject)
	drafter := &schemaDrafter{root: input}
	drafter.start()
	properties := drafter.parameters(tool.InputSchema, "", 0)
	notes := drafter.notes("  ")

	var args, arguments string
	names := nameSet{}
	for _, wire := range slices.Sorted(maps.Keys(properties)) {
		optional := !properties[wire].required
		if !plainName.MatchString(wire) && !optional {
			return leftOut("it needs a parameter whose name has unusual characters")
		} else if !plainName.MatchString(wire) {
			args += "      # Left out, because its name has unusual characters: " + comment(wire) + "\n"
			continue
		}
		name := names.name(wire)
		args += drafter.argument(name, properties[wire])
		arguments += fmt.Sprintf("          %s: \"{%s}\"\n", yamlKey(wire), name)
	}

	name := taken.name(i.Server + "_" + tool.Name)
	var text string
	if tool.Description != "" {
		text = "  # " + comment(tool.Description) + "\n"
	}
	text += notes + fmt.Sprintf("  %s:\n    description: %s\n", name, yamlText("Call the tool "+name+"."))
	if args != "" {
		text += "    args:\n" + args
	}
	text += fmt.Sprintf("    rules:\n      - approve: {by: %s}\n    run:\n      mcp:\n        server: %s\n        tool: %s\n", yamlList(i.By), yamlText(i.Server), yamlText(tool.Name))
	if arguments != "" {
		text += "        arguments:\n" + arguments
	}
	return text
}

// A nameSet makes identifiers that differ in more than their capitals.
type nameSet map[string]bool

var notIdentifier = regexp.MustCompile(`\W+`)

func (taken nameSet) name(from string) string {
	stem := fmt.Sprintf("%.58s", strings.Trim(notIdentifier.ReplaceAllString(from, "_"), "_"))
	if !identifier.MatchString(stem) || slices.Contains(celWords, stem) || slices.Contains(controlWords, strings.ToLower(stem)) {
		stem = "x" + stem
	}
	name := stem
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	taken[strings.ToLower(name)] = true
	return name
}
