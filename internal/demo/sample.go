package demo

import (
	_ "embed"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
)

var (
	//go:embed oncall/additions.yaml
	additions string
	//go:embed oncall/operations.sql
	operationsSQL string
)

// admitEngineers lets the on-call team work with the agent. The blanks keep the comments in line.
var admitEngineers = strings.NewReplacer(
	"start: [support]           ", "start: [support, engineers]",
	"join: [leads]           ", "join: [leads, engineers]",
)

// installSample puts the helpdesk in dir, with an on-call team beside it.
func installSample(dir string) (configPath string, err error) {
	if configPath, err = helpdesk.InstallWith(dir, []byte(extend(admitEngineers.Replace(string(helpdesk.Config)), additions))); err != nil {
		return "", err
	}
	return configPath, helpdesk.CreateDatabase(filepath.Join(dir, "operations.db"), operationsSQL)
}

// A section is a top-level key on a line of its own, and all that is indented under it.
var section = regexp.MustCompile(`(?m)^(\w+:\n)((?:\n* .*\n)+)`)

// extend puts each section of more at the end of base's, or after them all. It works on the
// text, so that every line of the reference configuration stays as it is, in one file to edit.
func extend(base, more string) string {
	for _, added := range section.FindAllStringSubmatch(more, -1) {
		whole, key, body := added[0], added[1], added[2]
		extended := section.ReplaceAllStringFunc(base, func(own string) string {
			if strings.HasPrefix(own, key) {
				return own + "\n" + body
			}
			return own
		})
		if extended == base {
			extended += "\n" + whole
		}
		base = extended
	}
	return base
}
