package demo

import (
	_ "embed"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
)

var (
	//go:embed oncall/additions.yaml
	onCallAdditions string
	//go:embed oncall/operations.sql
	operationsSQL string
	//go:embed shop/additions.yaml
	shopAdditions string
	//go:embed shop/shop.sql
	shopSQL string
)

// admitEngineers lets the on-call team work with the agent. The blanks keep the comments in line.
var admitEngineers = strings.NewReplacer(
	"start: [support]           ", "start: [support, engineers]",
	"join: [leads]           ", "join: [leads, engineers]",
)

// installSample puts the helpdesk in dir, with an on-call team and a shop beside it.
func installSample(dir string) (configPath string, err error) {
	text := extend(extend(admitEngineers.Replace(string(helpdesk.Config)), onCallAdditions), shopAdditions)
	if configPath, err = helpdesk.InstallWith(dir, []byte(text)); err != nil {
		return "", err
	}
	return configPath, errors.Join(
		helpdesk.CreateDatabase(filepath.Join(dir, "operations.db"), operationsSQL),
		helpdesk.CreateDatabase(filepath.Join(dir, "shop.db"), shopSQL),
	)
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
