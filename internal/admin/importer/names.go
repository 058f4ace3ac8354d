package importer

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/internal/config"
)

// longestName is the limit of the configuration, and of a model's tools.
const longestName = 64

// plainName is a tool's or a property's name that means the same after a trip through the file.
var plainName = regexp.MustCompile(`^[\pL\pN_$@./:\[\]-]+( [\pL\pN_$@./:\[\]-]+)*$`)

func isPlain(name string) bool { return len(name) <= 128 && plainName.MatchString(name) }

var errUnusualName = errors.New("its name has unusual characters")

func needs(parameter string, reason error) error {
	return fmt.Errorf("it needs the parameter %s, and %w", comment(parameter), reason)
}

// A nameSet makes identifiers that differ in more than their capitals.
type nameSet map[string]bool

var notIdentifier = regexp.MustCompile(`\W+`)

func (taken nameSet) has(name string) bool { return taken[strings.ToLower(name)] }

func (taken nameSet) add(name string) { taken[strings.ToLower(name)] = true }

// name cuts where the first release did, so that importing again renames no tool and no argument.
func (taken nameSet) name(from string) string {
	return taken.unique(fmt.Sprintf("%.58s", identifier(from)))
}

// longName keeps as much as fits. Names that are longer still often differ only at the end.
func (taken nameSet) longName(from string) string {
	stem := identifier(from)
	if len(stem) > longestName {
		stem = fmt.Sprintf("%.*s_%.3x", longestName-7, stem, sha256.Sum256([]byte(from)))
	}
	return taken.unique(stem)
}

func identifier(from string) string {
	return strings.Trim(notIdentifier.ReplaceAllString(from, "_"), "_")
}

func (taken nameSet) unique(stem string) string {
	if !config.AcceptsName(stem) {
		stem = "x" + stem
	}
	name := stem
	for n := 2; taken.has(name); n++ {
		suffix := "_" + strconv.Itoa(n)
		name = fmt.Sprintf("%.*s%s", longestName-len(suffix), stem, suffix)
	}
	taken.add(name)
	return name
}
