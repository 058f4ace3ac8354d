package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-dev/countersign/internal/backend/mcpaction"
	"github.com/countersign-dev/countersign/internal/config"
)

// MCP imports the tools of one server.
type MCP struct {
	// Name is one of the configuration's servers, unless Command or URL is set.
	Options
	Command []string
	URL     string
	// Env and TokenEnv name variables for such a server, which the draft refers to.
	Env      []string
	TokenEnv string
}

// Draft asks the server for its tools.
func (i MCP) Draft(ctx context.Context) (Draft, error) {
	endpoint, entry, err := i.endpoint()
	if err != nil {
		return Draft{}, err
	}
	server := mcpaction.NewServer(endpoint)
	defer server.Close()
	tools, err := server.Tools(ctx)
	if err != nil {
		return Draft{}, err
	}
	if len(tools) == 0 {
		return Draft{}, fmt.Errorf("MCP server %s has no tools", i.Name)
	}
	chosen, err := choose(i.Filter, tools, func(tool *mcp.Tool) []string { return []string{tool.Name} })
	if err != nil {
		return Draft{}, err
	}
	names, accepted := i.names(i.configured(), tools), map[string]bool{}
	f := &file{Options: i.Options, entry: entry, others: len(i.configured())}
	usual := i.names(nameSet{}, tools)
	if again := slices.DeleteFunc(slices.Clone(chosen), func(tool *mcp.Tool) bool { return names[tool] == usual[tool] }); len(again) > 0 {
		f.notify("Warning: %s has %d of these actions already, so their copies have names such as %s. A copy gets around the rules of the first: keep one of each.",
			i.Path, len(again), names[again[0]])
	}
	if entry == "" && i.Config.Unshared("mcp_servers", i.Name) != "" {
		f.notify("Warning: the server belongs to %s. Put these actions there, or share it by moving it to %s.", i.Config.Unshared("mcp_servers", i.Name), i.Path)
	}
	for _, tool := range chosen {
		input, _ := tool.InputSchema.(jsonObject)
		a := newAction(names[tool], &schemaDrafter{root: input, describe: i.Descriptions, accepted: accepted})
		if err := i.call(a, tool); err != nil {
			f.leaveOut(tool.Name, err)
		} else {
			f.add(a)
		}
	}
	return f.draft(len(tools), "tools")
}

// names comes before the filter, so that a name means the same tool in every import. A tool
// that is left out for its name takes none.
func (i MCP) names(taken nameSet, tools []*mcp.Tool) map[*mcp.Tool]string {
	names := map[*mcp.Tool]string{}
	for _, tool := range tools {
		if isPlain(tool.Name) {
			names[tool] = taken.name(i.Name + "_" + tool.Name)
		}
	}
	return names
}

// endpoint reads a new server from the very text that will be printed.
func (i MCP) endpoint() (endpoint mcpaction.Endpoint, entry string, err error) {
	var found bool
	if i.Config != nil {
		endpoint, found = i.Config.MCPServers[i.Name]
	}
	if len(i.Command) == 0 && i.URL == "" {
		if !found {
			return endpoint, "", fmt.Errorf("%s has no MCP server %q; add it under mcp_servers, or give its --url, or its command after --", i.Path, i.Name)
		}
		return endpoint, "", nil
	}
	if found {
		return endpoint, "", fmt.Errorf("%s has an MCP server %q already; give only its name, or choose another", i.Path, i.Name)
	}
	var keys, env []string
	if len(i.Command) > 0 {
		keys = append(keys, "command: "+yamlList(i.Command))
	}
	for _, name := range i.Env {
		env = append(env, yamlKey(name)+": "+yamlVariable(name))
	}
	keys = append(keys, block("env", env)...)
	if i.URL != "" {
		keys = append(keys, "url: "+yamlText(i.URL))
	}
	if i.TokenEnv != "" {
		keys = append(keys, "token: "+yamlVariable(i.TokenEnv))
	}
	entry = section("mcp_servers", i.Name, keys)
	servers, err := config.ReadMCPServers(entry, i.Path)
	if endpoint, found = servers[i.Name]; err == nil && !found {
		err = errors.New("give the server a name without spaces around it")
	}
	return endpoint, entry, err
}

// call fills in a, or returns why the tool cannot be called.
func (i MCP) call(a *action, tool *mcp.Tool) error {
	if !isPlain(tool.Name) {
		return errUnusualName
	}
	a.about, a.purpose = tool.Description, "Call the tool "+a.name+"."
	properties, lost := a.schemas.flatten(tool.InputSchema)
	a.note(lost...)
	var arguments []string
	for _, wire := range slices.Sorted(maps.Keys(properties)) {
		if isPlain(wire) {
			arguments = append(arguments, yamlKey(wire)+": "+yamlText(a.addArgument(wire, properties[wire])))
		} else if err := a.omit(wire, properties[wire].required, errUnusualName); err != nil {
			return err
		}
	}
	call := []string{"server: " + yamlText(i.Name), "tool: " + yamlText(tool.Name)}
	if a.reads = tool.Annotations != nil && tool.Annotations.ReadOnlyHint; a.reads && i.Reads {
		call = append(call, "read_only: true")
	}
	a.run = block("mcp", append(call, block("arguments", arguments)...))
	return nil
}
