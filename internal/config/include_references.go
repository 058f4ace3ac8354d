package config

import (
	"os"
	"path/filepath"
	"slices"
)

// backendNames says, for each kind of call, which key names an entry of which section.
var backendNames = []struct{ call, key, section string }{
	{"sql", "db", "databases"}, {"http", "service", "services"}, {"mcp", "server", "mcp_servers"},
}

// checkReferences keeps each included file's actions from depending on another team's file,
// whose next edit could change what they do. A file that has only back ends is there to be shared.
func checkReferences(root *node, files []*node) {
	for _, file := range files {
		check := func(name *node, section, advice string) {
			if name.kind != scalar || name.failed || file.get(section).has(name.text()) {
				return
			}
			entry := root.get(section).get(name.text())
			if slices.ContainsFunc(files, func(other *node) bool { return other.file == entry.file && other.has("actions") }) {
				name.fail("%.60q is defined at %s, so an edit there could change what this action does; %s", name.written, entry.place, advice)
			}
		}
		for _, action := range file.get("actions").children {
			check(action.get("undo").get("action"), "actions", "move it to this file or to the main file")
			for _, user := range slices.Concat(action.get("facts").children, []*node{action.get("run")}) {
				for _, b := range backendNames {
					check(user.get(b.call).get(b.key), b.section, "to share it, move it to the main file or to a file with no actions")
				}
			}
		}
	}
}

// resolve makes a path that n gives absolute. It starts at the main file's folder in every
// file, because it is part of the policy version, which moving an action must not change.
func (n *node) resolve(path string) string {
	resolved := n.loader.resolve(path)
	if n.file == n.loader.cfg.Path || filepath.IsAbs(path) {
		return resolved
	}
	beside := filepath.Join(filepath.Dir(n.file), path)
	if _, err := os.Stat(resolved); err != nil {
		if _, err := os.Stat(beside); err == nil {
			n.warn("a relative path starts at the main file's folder, so this is not %.200q", beside)
		}
	}
	return resolved
}
