package approvals

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// diagram writes the table of moves as the manual shows it.
func diagram() string {
	var text strings.Builder
	open := []phase{proposed, waiting, approved, standby, scheduled, queued, held, redeemable, running, unknown, underway}
	for _, from := range open {
		var next []string
		var settles bool
		for _, m := range moves {
			if slices.Contains(m.from, from) && !strings.HasPrefix(string(m.cause), "restored") {
				next, settles = union(next, []string{string(m.to)}), settles || !slices.Contains(open, m.to)
			}
		}
		if next = filter(next, func(to string) bool { return slices.Contains(open, phase(to)) }); settles {
			next = append(next, "settled")
		}
		fmt.Fprintf(&text, "%-10s -> %s\n", from, strings.Join(next, " | "))
	}
	return text.String()
}

func TestTheManualsDiagramIsTheTable(t *testing.T) {
	manual, err := os.ReadFile("../docs/internals/architecture.md")
	require.NoError(t, err)
	assert.Equal(t, "```\n"+diagram()+"```", regexp.MustCompile("(?s)```\nproposed .*?```").FindString(string(manual)))
}

func TestACauseHasOneMoveFromEachPhase(t *testing.T) {
	for _, m := range moves {
		for _, from := range m.from {
			found, _ := findMove(from, m.cause)
			assert.Equal(t, m, found)
		}
	}
}

func TestEveryChoiceHasItsMove(t *testing.T) {
	for _, rule := range choiceRules {
		for _, from := range rule.in {
			_, found := findMove(from, rule.causes)
			assert.Equal(t, rule.causes != "" && from != underway, found, "%s in %s", rule.choice, from)
		}
	}
}

func TestEveryNoCountsUntilTheWriteBegins(t *testing.T) {
	for _, choice := range []Choice{Deny, Cancel, Revoke} {
		for _, p := range stoppable {
			rule, counts := choice.ruleIn(p)
			assert.True(t, counts && !rule.confirmed && !rule.currentPolicy, "%s in %s", choice, p)
		}
	}
}

func TestOnlyMoveSetsAState(t *testing.T) {
	files, err := filepath.Glob("*.go")
	require.NoError(t, err)
	setsState := regexp.MustCompile(`\br\.(State|Held|Waits)\b[\w., ]* = `)
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, file == "move.go", setsState.Match(source), file)
	}
}

func TestRecordsOfFormat1StillRead(t *testing.T) {
	read := func(text string) (r record) {
		require.NoError(t, json.Unmarshal([]byte(text), &r))
		return r
	}
	for text, want := range map[string]phase{
		`{"state":"pending"}`:                                        waiting,
		`{"state":"approved"}`:                                       queued,
		`{"state":"approved","target":"api","remote":true}`:          queued,
		`{"state":"running","target":"api","remote":true}`:           running,
		`{"state":"approved","target":"db"}`:                         running, // it may have been written
		`{"state":"approved","target":"db","held":true}`:             held,
		`{"state":"approved","target":"caller:x","redeem_within":1}`: redeemable,
	} {
		assert.Equal(t, want, read(text).phase(), text)
	}
	assert.Equal(t, grantUsedUp, read(`{"grant":{"times":2,"used":2,"ended":"It has been used up."}}`).Grant.end())
	assert.NotContains(t, []grantEnd{"", grantUsedUp}, read(`{"grant":{"times":2,"used":1,"ended":"It was revoked by lead1."}}`).Grant.end())
	assert.Equal(t, approversUnconfirmed, read(`{"reason":"The accounts of its approvers cannot be confirmed just now. The server keeps trying, and will say what happened."}`).delay())
}
