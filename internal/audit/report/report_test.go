package report

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/store"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

const (
	twoSeats   = `,"needs":[{"count":2}]`
	mixedSeats = `,"needs":[{"count":1},{"count":1}]`
	oneSeat    = `,"needs":[{"count":1}]`
	annSaysYes = `,"choice":"approve","person":"ann"`
	bobAgrees  = `,"choice":"approve","person":"bob","approvers":["ann"]`
	met        = `,"quorum_met":true`
	notMet     = `,"quorum_met":false`
	policy     = `{"time":"2030-01-01T00:00:00Z","event":"policy","action":"a","policy_version":"v1","definition":{"rules":[{"approve":[{"roles":["r"],"count":1}]},{"allow":true}]}}`
)

// at is a record of request R. Fields in more replace those before them.
func at(second int, event, more string) string {
	return fmt.Sprintf(`{"time":%q,"event":%q,"request":"R","action":"a","policy_version":"v1","rule":1%s}`,
		start.Add(time.Duration(second)*time.Second).Format(time.RFC3339), event, more)
}

func step(number, second int, event, more string) string {
	return at(second, event, fmt.Sprintf(`,"plan":"P","request":"S%d"%s`, number, more))
}

func countAll(t *testing.T, records ...string) *Counter {
	c := NewCounter(time.Time{})
	for _, text := range append([]string{policy}, records...) {
		r, ok := parse([]byte(text))
		require.True(t, ok, text)
		c.add(r)
	}
	return c
}

// The e2e history has the common ways for a card to end. These are the rare ones. An approval
// with neither met nor notMet is one of the first release.
func TestHowACardCounts(t *testing.T) {
	const noTime = -1
	for name, c := range map[string]struct {
		records []string
		want    Outcomes
		took    Seconds
	}{
		"approved, and could not begin in time": {[]string{at(0, "proposed", oneSeat), at(5, "decision", annSaysYes), at(9000, "expired", "")}, Outcomes{Approved: 1}, 5},
		"one vote of two":                       {[]string{at(0, "proposed", twoSeats), at(5, "decision", annSaysYes), at(9000, "expired", "")}, Outcomes{Expired: 1}, noTime},
		"a refused decision":                    {[]string{at(0, "proposed", oneSeat), at(5, "decision_refused", annSaysYes)}, Outcomes{Open: 1}, noTime},
		"reopened and left":                     {[]string{at(0, "proposed", oneSeat), at(5, "decision", annSaysYes+met), at(6, "reopened", twoSeats), at(99, "expired", "")}, Outcomes{Expired: 1}, noTime},
		"reopened and approved":                 {[]string{at(0, "proposed", oneSeat), at(5, "decision", annSaysYes+met), at(6, "reopened", twoSeats), at(40, "decision", bobAgrees+met)}, Outcomes{Approved: 1}, 40},
		"a lower quorum starts nothing":         {[]string{at(0, "proposed", twoSeats), at(5, "decision", annSaysYes), at(6, "rejudged", oneSeat)}, Outcomes{Open: 1}, noTime},
		"a vote no longer counted":              {[]string{at(0, "proposed", twoSeats), at(5, "decision", annSaysYes), at(6, "decision", bobAgrees), at(9, "reminded", "")}, Outcomes{Open: 1}, noTime},
		"mixed seats, and its facts moved":      {[]string{at(0, "proposed", mixedSeats), at(5, "decision", annSaysYes), at(6, "decision", bobAgrees), at(7, "stale", `,"changes":[{"name":"x"}]`)}, Outcomes{Approved: 1}, 6},
		"mixed seats, and held":                 {[]string{at(0, "proposed", mixedSeats), at(5, "decision", annSaysYes), at(6, "decision", bobAgrees), at(7, "held", "")}, Outcomes{Approved: 1}, 6},
		"mixed seats met, and cancelled":        {[]string{at(0, "proposed", mixedSeats), at(5, "decision", annSaysYes+notMet), at(6, "decision", bobAgrees+met), at(7, "cancelled", "")}, Outcomes{Approved: 1}, 6},
		"two votes of which one counts":         {[]string{at(0, "proposed", twoSeats), at(5, "decision", annSaysYes+notMet), at(6, "decision", bobAgrees+notMet), at(9, "expired", "")}, Outcomes{Expired: 1}, noTime},
		"refused by an edit":                    {[]string{at(0, "proposed", oneSeat), at(5, "refused", "")}, Outcomes{Stale: 1}, noTime},
		"ended by a restore":                    {[]string{at(0, "proposed", oneSeat), at(5, "unknown", ""), at(9, "applied", "")}, Outcomes{Stale: 1}, noTime},
		"decided on a slower clock":             {[]string{at(9, "proposed", oneSeat), at(5, "decision", annSaysYes)}, Outcomes{Approved: 1}, 0},
		"a plan with all left out": {
			[]string{step(1, 0, "proposed", oneSeat), step(2, 0, "proposed", oneSeat), step(1, 7, "decision", `,"choice":"leave_out","person":"ann"`), step(1, 7, "left_out", ""), step(2, 7, "skipped", "")},
			Outcomes{Denied: 1}, 7,
		},
		"a plan with only its allowed step approved": {
			[]string{step(1, 0, "proposed", twoSeats), step(2, 0, "proposed", oneSeat+`,"rule":2`), step(1, 7, "decision", annSaysYes), step(2, 7, "decision", annSaysYes), step(1, 99, "expired", ""), step(2, 99, "expired", "")},
			Outcomes{Expired: 1}, noTime,
		},
	} {
		t.Run(name, func(t *testing.T) {
			total := countAll(t, c.records...).Report(0).Total
			assert.Equal(t, 1, total.Cards)
			assert.Equal(t, c.want, total.Outcomes)
			if c.took == noTime {
				assert.Nil(t, total.Time)
			} else if assert.NotNil(t, total.Time) {
				assert.Equal(t, c.took, total.Time.Median)
			}
		})
	}
}

// decided is n cards that person approved, or denied, after some seconds.
func decided(n int, person string, second int, choice string) []string {
	end := map[string]string{"approve": "applied", "deny": "denied"}[choice]
	return slices.Repeat([]string{at(0, "proposed", oneSeat), at(second, "decision", fmt.Sprintf(`,"choice":%q,"person":%q`, choice, person)), at(second, end, "")}, n)
}

func TestWhatCountsAsAPattern(t *testing.T) {
	shared := slices.Concat(decided(5, "ann", 29, "approve"), decided(4, "bob", 29, "approve"))
	edited := strings.NewReplacer("v1", "v2", `"count":1`, `"count":2`).Replace(policy)
	for name, c := range map[string]struct {
		records []string
		want    []string
	}{
		"too few":              {decided(9, "ann", 1, "approve"), nil},
		"quick but for one":    {slices.Concat(shared, decided(1, "bob", 900, "approve")), []string{"quick_approvals a "}},
		"quick but for two":    {slices.Concat(shared, decided(2, "bob", 30, "approve")), nil},
		"one denial":           {slices.Concat(shared, shared, decided(1, "bob", 1, "deny")), nil},
		"one expiry":           {slices.Concat(shared, shared, []string{at(0, "proposed", oneSeat), at(99, "expired", "")}), nil},
		"changed since":        {slices.Concat(shared, shared, []string{edited}), nil},
		"changed, and back":    {slices.Concat(shared, []string{edited}, shared), []string{"quick_approvals a "}},
		"twice the next":       {slices.Concat(decided(8, "ann", 60, "approve"), decided(4, "bob", 60, "deny")), []string{"most_of_the_load  ann", "most_of_the_load a ann"}},
		"less than twice":      {slices.Concat(decided(7, "ann", 60, "approve"), decided(4, "bob", 60, "deny")), nil},
		"twice, and only half": {slices.Concat(decided(6, "ann", 60, "approve"), decided(3, "bob", 60, "deny"), decided(3, "cy", 60, "deny")), nil},
	} {
		var found []string
		for _, f := range countAll(t, c.records...).Report(0).Findings {
			found = append(found, fmt.Sprintf("%s %s %s", f.Kind, f.Action, f.Person))
		}
		assert.Equal(t, c.want, found, name)
	}
}

func TestNothingIsKeptOfACardThatHasEnded(t *testing.T) {
	c := countAll(t, append(decided(3, "ann", 1, "approve"), step(1, 0, "proposed", oneSeat), step(2, 0, "proposed", oneSeat), step(1, 9, "expired", ""), step(2, 9, "skipped", ""))...)
	assert.Empty(t, c.cards)
	assert.Empty(t, c.requests)
}

func TestUnreadableRecordsAreCountedAndTheRestStillAre(t *testing.T) {
	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "store.db")})
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	require.NoError(t, s.Update(t.Context(), []store.Lock{"test"}, func(tx *store.Tx) error {
		for _, text := range []string{`{}`, `[1]`, `{"event":"policy","time":"soon"}`, at(0, "proposed", oneSeat), at(1, "of_a_later_version", "")} {
			store.Log(tx, json.RawMessage(text))
		}
		return nil
	}))
	r, err := Make(t.Context(), s, time.Time{})
	require.NoError(t, err)
	assert.Equal(t, 3, r.Unreadable)
	assert.Equal(t, []Rule{{Number: 1, Figures: Figures{Cards: 1, Outcomes: Outcomes{Open: 1}}}}, r.Actions[0].Rules)
}

func TestPercentagesAddUp(t *testing.T) {
	assert.Equal(t, []int{34, 0, 33, 33}, percentages([]int{1, 0, 1, 1}))
	assert.Equal(t, []int{17, 17, 17, 17, 16, 16}, percentages([]int{1, 1, 1, 1, 1, 1}))
	assert.Equal(t, []int{0, 0}, percentages([]int{0, 0}))
}

func TestTimesAreRoundedDownToWhatIsShown(t *testing.T) {
	for took, want := range map[string]string{"59.9s": "59 s", "119s": "1 min", "2h59m59s": "2 h 59 min", "3h59m": "3 h", "24h30m": "1 d", "50h": "2 d 2 h"} {
		d, err := time.ParseDuration(took)
		require.NoError(t, err)
		assert.Equal(t, want, roundDown(d).String())
	}
}
