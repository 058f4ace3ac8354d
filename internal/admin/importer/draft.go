// Package importer drafts a file of actions from an MCP server's tools or an OpenAPI
// specification.
//
// It treats the source as hostile. Descriptions go into comments, where no agent reads them,
// unless the admin asks for them. Names and values are quoted and escaped, so that none becomes
// YAML, a variable, a placeholder, a template or CEL. A schema keeps only the parts that the
// configuration accepts, and a comment lists the rest.
package importer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/countersign-dev/countersign/internal/config"
)

// mostTools is the most that OpenAI's models take in one call.
const mostTools = 128

// Options are what every import takes.
type Options struct {
	// Name is that of the service or server, and starts the name of each action.
	Name string
	// By are the roles that approve.
	By     []string
	Filter Filter
	// Descriptions gives the source's prose to the agent.
	Descriptions bool
	// Reads believes the source about what only reads, and lets that run without approval.
	Reads bool

	// Path is the configuration that the draft is for. Config is nil if there is none yet.
	Path   string
	Config *config.Config
}

// configured returns the names of the configuration's actions.
func (o Options) configured() nameSet {
	names := nameSet{}
	if o.Config != nil {
		for _, action := range o.Config.Actions {
			names.add(action.Name())
		}
	}
	return names
}

// A Draft is the result of an import.
type Draft struct {
	// Text is a file for `include`.
	Text string
	// Notices are for the person who asked. Each is one line of printable text.
	Notices []string
}

// A file is a draft that is being written.
type file struct {
	Options
	// entry is the service or server, unless the configuration has it.
	entry   string
	notices []string
	actions []string

	leftOut                    []string
	drafted, reads, incomplete int
	// others counts the configuration's actions that the draft does not replace.
	others int
}

func (f *file) notify(format string, args ...any) {
	f.notices = append(f.notices, fmt.Sprintf(format, args...))
}

func (f *file) add(a *action) {
	allowed := a.reads && f.Reads
	f.actions = append(f.actions, a.text(allowed, f.By))
	f.drafted++
	if allowed {
		f.reads++
	}
	if a.incomplete {
		f.incomplete++
	}
}

// leaveOut records a tool or an operation that gets no action.
func (f *file) leaveOut(what string, reason error) {
	note := leftOutNote(what, reason)
	f.actions, f.leftOut = append(f.actions, "  # "+note+"\n"), append(f.leftOut, note)
}

func leftOutNote(what string, reason error) string {
	return fmt.Sprintf("Left out, because %v: %s", reason, comment(what))
}

const heading = `# Keep the actions that you want, check their descriptions and rules, and narrow their arguments.
# Comments quote the source, which may lie.
actions:
`

// draft ends the file. Offered is how many things the source has, and unit what they are.
func (f *file) draft(offered int, unit string) (Draft, error) {
	if f.drafted == 0 {
		return Draft{}, errors.New("nothing can be imported:\n" + strings.Join(f.leftOut, "\n"))
	}
	summary := fmt.Sprintf("Imported %d of %d %s. Need approval: %d. Run without approval, as reads: %d.", f.drafted, offered, unit, f.drafted-f.reads, f.reads)
	if filtered := offered - len(f.actions); filtered > 0 {
		summary += fmt.Sprintf(" Filtered out: %d.", filtered)
	}
	f.notices = append(append([]string{summary}, f.leftOut...), f.notices...)
	if f.incomplete > 0 {
		f.notify(`Actions that lack something of their source: %d. Search the file for "Not kept" and "Left out".`, f.incomplete)
	}
	if tools := f.others + f.drafted + 1; tools > mostTools { // one is the tool for plans
		f.notify("Warning: an agent would be offered %d tools. OpenAI's models refuse more than %d, and any model is sent all of them with each call. "+
			"Import fewer with --only, or list each agent's `actions`.", tools, mostTools)
	}
	return Draft{Text: f.entry + heading + strings.Join(f.actions, "\n"), Notices: f.notices}, nil
}
