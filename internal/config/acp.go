package config

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// mostProcesses is the highest max_processes.
const mostProcesses = 256

// ACP is the part of an [Agent] that runs as a program.
type ACP struct {
	Command      []string
	Env          map[string]Secret
	Dir          string
	Meta         map[string]json.RawMessage
	Idle         time.Duration
	MaxProcesses int
}

var (
	acpKeys     = []string{"command", "env", "dir", "meta", "sandboxed", "instructions", "timeout", "idle", "max_processes"}
	acpVariable = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func readACP(n *node, agent *Agent) {
	agent.Instructions = n.get("instructions").text()
	agent.Timeout = n.get("timeout").duration(10 * time.Minute)
	agent.ACP = ACP{
		Command:      readACPCommand(n.need("command", "give the program and its arguments, as in [opencode, acp]")),
		Env:          readACPEnv(n.get("env")),
		Dir:          n.get("dir").path(),
		Idle:         n.get("idle").duration(10 * time.Minute),
		MaxProcesses: n.get("max_processes").count(8, mostProcesses),
	}
	if settings := n.get("meta").entries(); len(settings) > 0 {
		agent.ACP.Meta = map[string]json.RawMessage{}
		for _, setting := range settings {
			agent.ACP.Meta[setting.key] = setting.literal(nil)
		}
	}
	if !n.get("sandboxed").boolean(false) && n.has("command") {
		n.get("command").warn("this program can read all that the server can: this file, its secrets and the store; run it in a sandbox (see docs/connecting/acp.md), then set `sandboxed: true`")
	}
}

func readACPCommand(n *node) (argv []string) {
	if n.kind == scalar && strings.ContainsAny(n.written, " \t") {
		n.reject("no shell reads this; write it as a list, as in [opencode, acp]")
	}
	for _, item := range n.items() {
		argv = append(argv, item.text())
	}
	switch {
	case len(argv) == 0 && n.given() && !n.failed:
		n.fail("name the program to run, as in [opencode, acp]")
	case len(argv) > 0 && strings.Contains(argv[0], "{home}"):
		n.fail("the program cannot be in {home}, where the agent could replace it; install it elsewhere")
	case len(argv) > 0 && strings.ContainsRune(argv[0], filepath.Separator):
		argv[0] = n.items()[0].path() // it runs in a folder of its own
	}
	return argv
}

func readACPEnv(n *node) map[string]Secret {
	env := map[string]Secret{}
	for _, variable := range n.entries() {
		switch {
		case !acpVariable.MatchString(variable.key):
			n.failAt(variable.line, "%s is not the name of a variable; write NAME: value", quoteKey(variable.key))
		case variable.key == "HOME":
			variable.fail("each thread gets a HOME of its own; remove this, and set dir to choose where those are kept")
		default:
			env[variable.key], _ = variable.findSecret()
		}
	}
	return env
}
