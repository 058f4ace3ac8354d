package config

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/textfile"
)

// includable are the sections that an included file may add to. Any other stays the main
// file's, so a new section is safe without a word here.
var includable = []string{"actions", "databases", "services", "mcp_servers", "triggers"}

// isForIncluding reports whether a file has sections, and only such as an included file may have.
func isForIncluding(root *node) bool {
	sections := slices.DeleteFunc(keysOf(root.entries()), func(key string) bool { return key == "version" })
	return len(sections) > 0 && !slices.ContainsFunc(sections, func(key string) bool { return !slices.Contains(includable, key) })
}

// readIncludes adds the entries of each included file to root's sections, so that the
// readers see one configuration. An entry keeps its own file and line. It returns the files' roots.
func (l *loader) readIncludes(root *node) (files []*node) {
	main := l.cfg.Inputs.files[l.path]
	seen := []os.FileInfo{main}
	for _, item := range root.get("include").items() {
		paths, wildcard := l.findIncluded(item)
		for _, path := range paths {
			// Not by name: a link is the same file under another one.
			info := l.cfg.Inputs.note(path)
			if !wildcard && os.SameFile(info, main) {
				item.fail("this is the main file itself; remove it from the list")
			}
			if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
				continue
			}
			seen = append(seen, info)
			if file := l.readIncluded(item, path); file != nil {
				addSections(root, file)
				files = append(files, file)
			}
		}
	}
	return files
}

var onlyComments = regexp.MustCompile(`^(\s*(#.*|---))+\s*$`)

// readIncluded returns nil if the file adds nothing.
func (l *loader) readIncluded(item *node, path string) *node {
	shown := l.shown(path)
	data, written, err := l.readFile(path)
	if err != nil {
		item.fail("cannot read %.200q (%v)", shown, err)
		return nil
	}
	l.noteWritten(written)
	l.cfg.Included = append(l.cfg.Included, shown)
	if len(data) == 0 && l.opts.Importing {
		return nil
	}
	// A file with nothing at all in it stays an error, since that is how a save begins.
	if text, _ := textfile.Decode(data); onlyComments.MatchString(text) {
		l.warn(place{shown, 1}, "the file has only comments, so it adds nothing")
		return nil
	}
	file := l.parseYAML(shown, data)
	if file == nil {
		return nil
	}
	allowed := append([]string{"version"}, includable...)
	file.children = slices.DeleteFunc(file.children, func(section *node) bool {
		misplaced := slices.Contains(rootKeys, section.key) && !slices.Contains(allowed, section.key)
		if misplaced {
			section.fail("this belongs in the main file, %s; an included file adds only %s", l.cfg.Path, strings.Join(includable, ", "))
		}
		return misplaced
	})
	if !file.object(allowed...) {
		return nil
	}
	checkVersion(file.get("version"))
	if plan := file.get("actions").get(approvals.PlanAction); plan.given() {
		plan.fail("this name would turn plans off for everyone, which only the main file may do; choose another")
	}
	return file
}

func addSections(root, file *node) {
	for _, key := range includable {
		section := root.get(key)
		section.entries() // which rejects one of the wrong shape before anything is added to it
		for _, entry := range file.get(key).entries() {
			if first := section.get(entry.key); first.given() {
				entry.fail("this name is already used at %s; rename one of the two", first.place)
				continue
			}
			if !section.given() {
				section = root.add(key, root.line)
				section.kind = mapping
			}
			entry.parent, section.children = section, append(section.children, entry)
		}
	}
}
