package spell_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/spell"
)

func TestUnformatTakesOffFormatting(t *testing.T) {
	for plain, forms := range map[string][]string{
		"approve ID": {
			"`approve ID`", "```approve ID```", "```\napprove ID\n```", "*approve ID*", "_approve ID_",
			"> approve ID", ">approve ID", ">>> approve ID", "• approve ID", "*approve* `ID`", "*_approve ID_*",
			"*`approve ID`*", "> *approve* _ID_", "* approve ID*", "_approve ID _", "` approve ID`", "*approve* *ID*",
		},
		"stop!":                  {"*stop*!", "`stop`!"},
		"pause set_priority":     {"_pause set_priority_", "pause _set_priority_"},
		"get ticket_id=T-1":      {"get *ticket_id*=T-1", "get ticket_id=`T-1`", "get ticket_id=*_T-1_*", "get _ticket_id_=*T-1*"},
		`add note="a b"`:         {`add note=*"a b"*`, "add note=`\"a b\"`"},
		"find name=*a* by=_b_":   {"`find name=*a* by=_b_`", "```find name=*a* by=_b_```"},
		"add a=1\nb=2":           {"> add a=1\n> b=2"},
		`add note="a *b* c" n=1`: {`*add* note="a *b* c" n=*1*`},
	} {
		for _, form := range forms {
			assert.Equal(t, plain, spell.Unformat(form), form)
		}
	}
}

func TestUnformatKeepsMarksThatMeanSomething(t *testing.T) {
	for _, text := range []string{
		"find a=*.log b=tmp*", "open name=__init__", "open url=https://example.com/_a_/b?q=*c*", `run cron="* * * * *"`,
		"add note=“it's *so* `odd`”", "2 * 3 * 4", "cd path=~/a~", "a=`b", "**", "*", "",
		"> approve ID\nwhy would I?", "~approve ID~ deny ID", "approve ~ID1~ ID2", "~a~ b ~c~", "~approve ID~",
		"delete glob=*.*", "delete glob=*/logs/*", "find a=*.log* b=*tmp.*",
	} {
		assert.Equal(t, text, spell.Unformat(text))
	}
}

func FuzzUnformatRemovesOnlyMarks(f *testing.F) {
	f.Add("> *a* b=`c` d=\"_e_\" \xff")
	words := func(text string) string {
		return strings.Map(func(r rune) rune {
			if r > ' ' && r < 0x7f && !strings.ContainsRune("*_~`>", r) {
				return r
			}
			return -1
		}, text)
	}
	f.Fuzz(func(t *testing.T, text string) { assert.Equal(t, words(text), words(spell.Unformat(text))) })
}
