package config

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/backend/execaction"
)

const (
	programReadTimeout  = 30 * time.Second
	programWriteTimeout = 5 * time.Minute
	maxExitCode         = 255
)

func (l *loader) readCommandSource(n *node, scope []string) builder[approvals.Source] {
	n.object("command", "env", "dir", "stdin", "timeout", "as_text", "null_codes")
	command := l.readCommand(n, scope, true)
	command.NullCodes = readExitCodes(n.get("null_codes"))
	if n.failed {
		return nil
	}
	key := n.keyPath()
	return func(b *Backends) (approvals.Source, error) {
		b.Programs = append(b.Programs, Trial{Key: key, Try: command.Try})
		return command, nil
	}
}

func (l *loader) readCommandRunner(n *node, scope []string) builder[approvals.Runner] {
	n.object("command", "env", "dir", "stdin", "timeout", "as_text", "read_only", "idempotent", "failed_codes")
	command := l.readCommand(n, scope, readReadOnly(n, "idempotent", "failed_codes"))
	command.Idempotent = readWindow(n.get("idempotent"))
	command.FailedCodes = readExitCodes(n.get("failed_codes"))
	if n.failed {
		return nil
	}
	key := n.keyPath()
	return func(b *Backends) (approvals.Runner, error) {
		b.Programs = append(b.Programs, Trial{Key: key, Try: command.Try})
		return command, nil
	}
}

func (l *loader) readCommand(n *node, scope backend.Scope, readOnly bool) *execaction.Command {
	command := &execaction.Command{
		Env: readProgramEnv(n.get("env")), Dir: l.readProgramDir(n.get("dir")), ReadOnly: readOnly,
		Timeout: readCallTimeout(n.get("timeout"), readOnly), AsText: n.get("as_text").boolean(false),
	}
	list := n.need("command", "give the program and its arguments, as in [kubectl, get, pods]")
	var written struct {
		Command []json.RawMessage `json:"command"`
		Stdin   json.RawMessage   `json:"stdin,omitempty"`
	}
	for i, item := range argvItems(list) {
		segment, source := l.readSegment(item, scope, i == 0)
		command.Argv, written.Command = append(command.Argv, segment), append(written.Command, source)
		if !segment.Group {
			for _, word := range segment.Words {
				requireValues(item, word, `put it in a group with its option, as in [--option, "{%s}"], or give it a default`)
			}
		}
	}
	valuesInStdin := readStdin(n.get("stdin"), scope, command, &written.Stdin)
	if n.failed {
		return command
	}
	for _, hazard := range execaction.Review(command.Argv, valuesInStdin) {
		if at := list.children[hazard.Segment]; hazard.Doubtful {
			at.warn("%s", hazard.Advice)
		} else {
			at.fail("%s", hazard.Advice)
		}
	}
	command.Written = encode(written)
	return command
}

// readSegment reads one word, or a list of them as a group.
func (l *loader) readSegment(n *node, scope backend.Scope, program bool) (execaction.Segment, json.RawMessage) {
	segment := execaction.Segment{Group: n.kind == sequence}
	items := []*node{n}
	if segment.Group {
		items = n.children
	}
	var sources []string
	for _, item := range items {
		source := item.argvWord()
		text := item.parsePlaceholders(source, scope)
		if program && !hasPlaceholder(text) {
			source = l.resolveProgram(item, source)
			text = backend.Text{{Literal: source}}
		}
		segment.Words, sources = append(segment.Words, text), append(sources, source)
	}
	if !segment.Group {
		return segment, encode(sources[0])
	}
	if !n.failed && !slices.ContainsFunc(segment.Words, hasPlaceholder) {
		n.fail("a group is for a value that is optional or a list, and this one has no {name}; remove its brackets")
	}
	return segment, encode(sources)
}

// readStdin reads text, or a mapping or list to be sent as JSON. It reports whether
// values may be in it.
func readStdin(n *node, scope backend.Scope, command *execaction.Command, written *json.RawMessage) bool {
	switch n.kind {
	case absent:
		return false
	case mapping, sequence:
		var tree backend.Tree
		tree, *written = readJSONTemplate(n, scope)
		command.Stdin = func(in approvals.Inputs) (string, error) {
			data, err := tree.Expand(in)
			return string(data) + "\n", err
		}
		return true
	}
	source := n.argvWord()
	text := n.parsePlaceholders(source, scope)
	requireValues(n, text, "give %s a default, or send stdin as a mapping")
	command.Stdin = func(in approvals.Inputs) (string, error) { return text.Expand(in, nil) }
	*written = encode(source)
	return hasPlaceholder(text)
}

func readExitCodes(n *node) (codes []int) {
	for _, item := range n.items() {
		codes = append(codes, item.count(0, maxExitCode))
	}
	return codes
}
