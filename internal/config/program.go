package config

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/backend"
)

// This file reads what commands and MCP servers have in common.

var (
	programVariable    = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	credentialVariable = regexp.MustCompile(`(?i)(TOKEN|SECRET|PASSWORD|PASSWD|(API|ACCESS|PRIVATE|SECRET)_?KEY)$`)
	lonePlaceholder    = regexp.MustCompile(`^\{[A-Za-z_][\w.]*\}$`)
)

// argvItems does not take one value for a list, since it is likely a line for a shell.
func argvItems(n *node) []*node {
	if n.given() && n.kind != rejected && (n.kind != sequence || len(n.children) == 0) {
		n.reject("expected a list with one item for the program and one for each argument, as in [kubectl, get, pods]; no shell splits a line")
	}
	return n.children
}

// argvWord reads text that is kept as it is, and that goes into the audit log.
func (n *node) argvWord() string {
	if n.kind == mapping && len(n.children) == 1 && n.children[0].kind == null {
		n.reject(`YAML reads a value that starts with { as a mapping; write "{%.64s}" in quotes`, n.children[0].key)
	}
	for _, match := range reference.FindAllStringSubmatch(n.written, -1) {
		if credentialVariable.MatchString(match[1]) {
			n.fail("${%s} looks like a credential, and this text is written to the audit log; pass it in env or a header", match[1])
			return ""
		}
	}
	text, _ := n.expanded(false)
	if strings.Contains(text, "\x00") {
		n.fail("remove the NUL character")
	}
	return text
}

// resolveProgram leaves a bare name to be looked for in PATH.
func (l *loader) resolveProgram(n *node, name string) string {
	switch {
	case n.failed:
	case name == "":
		n.fail("name the program")
	case strings.HasPrefix(name, "~"):
		n.fail("~ is not expanded; write ${HOME} or the whole path")
	case strings.Contains(name, "/"):
		return n.resolve(name)
	case strings.Contains(name, " "):
		n.fail("the program's name has a space in it; give each argument as an item of its own")
	}
	return name
}

func (l *loader) readProgramDir(n *node) string { return cmp.Or(n.path(), l.dir) }

func readProgramEnv(n *node) (env backend.Settings) {
	for _, entry := range n.entries() {
		if !programVariable.MatchString(entry.key) {
			entry.fail("use only letters, digits and _ in the name of a variable")
		}
		env = append(env, readSetting(entry))
	}
	return env
}

// readSetting reads a secret, or {plain: VALUE}.
func readSetting(n *node) backend.Setting {
	value, setting := n, backend.Setting{Name: n.key}
	if n.kind == mapping && len(n.children) == 1 && n.has("plain") {
		value = n.get("plain")
		setting.Value, setting.Plain = value.argvWord(), true
	} else {
		setting.Value = n.secret().Reveal()
		if n.kind == scalar && !n.failed && !reference.MatchString(n.written) && !credentialName.MatchString(n.key) && !lonePlaceholder.MatchString(n.written) {
			n.warn("this counts as a secret, so facts show it as [redacted] and changing it makes no request stale; write {plain: VALUE} if it is not a secret, or ${NAME} if it is")
		}
	}
	if lonePlaceholder.MatchString(value.written) {
		n.fail("placeholders are not filled in here; a value can only be an argument")
	}
	return setting
}

// readReadOnly refuses, beside read_only, the keys that only bear on a write.
func readReadOnly(n *node, writeKeys ...string) bool {
	readOnly := n.get("read_only").boolean(false)
	for _, key := range writeKeys {
		if readOnly && n.has(key) {
			n.get(key).fail("this key is only for a write; remove either this key or read_only")
		}
	}
	return readOnly
}

func readCallTimeout(n *node, readOnly bool) time.Duration {
	if readOnly {
		return n.duration(programReadTimeout)
	}
	return n.duration(programWriteTimeout)
}
