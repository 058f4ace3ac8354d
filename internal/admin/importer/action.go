package importer

import (
	"slices"
	"strings"
	"unicode"
)

// An action is the draft for one tool or operation.
type action struct {
	name string
	// about is the source's prose, and purpose what the agent is told without it.
	about, purpose string
	// reads is true if the source says that the call changes nothing.
	reads bool
	// run is the YAML under that key.
	run []string

	schemas    *schemaDrafter
	names      nameSet
	notes      []string
	args       []string // lines of YAML
	incomplete bool
}

func newAction(name string, schemas *schemaDrafter) *action {
	return &action{name: name, schemas: schemas, names: nameSet{}}
}

// note says above the action what it lacks.
func (a *action) note(notes ...string) {
	a.notes, a.incomplete = append(a.notes, notes...), a.incomplete || len(notes) > 0
}

// addArgument returns the placeholder for the new argument. Lost are notes about it.
func (a *action) addArgument(from string, p parameter, lost ...string) (placeholder string) {
	name := a.names.name(from)
	schema := a.schemas.argument(p)
	lost = slices.Concat(a.schemas.lost, lost)
	if !a.schemas.describe {
		for _, description := range a.schemas.descriptions(p) {
			a.args = append(a.args, "# "+comment(description))
		}
	}
	for _, note := range lost {
		a.args, a.incomplete = append(a.args, "# "+note), true
	}
	a.args = append(a.args, yamlKey(name)+": "+schema)
	return "{" + name + "}"
}

// omit leaves out a parameter, or returns why the action cannot do without it.
func (a *action) omit(name string, required bool, reason error) error {
	if required {
		return needs(name, reason)
	}
	a.note(leftOutNote(name, reason))
	return nil
}

func (a *action) text(allowed bool, by []string) string {
	var lines []string
	description := a.purpose
	if kept := prose(a.about); a.schemas.describe && kept != "" {
		description = kept
	} else if kept != "" {
		lines = append(lines, "# "+comment(a.about))
	}
	for _, note := range a.notes {
		lines = append(lines, "# "+note)
	}
	rule := "- approve: {by: " + yamlList(by) + "}"
	if allowed {
		rule = "- allow: true"
	}
	body := slices.Concat([]string{"description: " + yamlText(description)}, block("args", a.args), block("rules", []string{rule}), block("run", a.run))
	return "  " + strings.Join(append(lines, block(yamlKey(a.name), body)...), "\n  ") + "\n"
}

// prose makes a source's description fit for an agent: one line, with nothing in it that a
// person who reviews the file could not see, and no longer than every model takes.
func prose(text string) string {
	const maxLength = 1000
	visible := strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && (!unicode.IsGraphic(r) || unicode.Is(unicode.Variation_Selector, r)) {
			return -1
		}
		return r
	}, text)
	kept := []rune(strings.Join(strings.Fields(visible), " "))
	if len(kept) > maxLength {
		return string(kept[:maxLength]) + " [cut]"
	}
	return string(kept)
}
