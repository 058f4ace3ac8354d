package proof

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

var (
	askPattern   = regexp.MustCompile(`(\w+) ref=(REF-\d+) payee=(\d+) amount=(\d+)`)
	statePattern = regexp.MustCompile(`"state":"(\w+)"`)
	causePattern = regexp.MustCompile(`The facts could not be read[^."]*`)
)

// clerk is a model that does as the commands agent does, and speaks before it calls.
func clerk(p rig.Prompt, a *rig.Answer) {
	last := p.Last()
	if state := statePattern.FindStringSubmatch(last); state != nil {
		a.Say("It " + wording[state[1]].agent + ". " + causePattern.FindString(last))
		return
	}
	if !strings.HasPrefix(last, `{"note"`) { // which says that it was interrupted
		a.Say("Let me see.")
	}
	asks := askPattern.FindAllStringSubmatch(p.Text(), -1)
	m := asks[len(asks)-1]
	a.Call(m[1], fmt.Sprintf(`{"ref":%q,"payee":%s,"amount":%s}`, m[2], m[3], m[4]))
}
