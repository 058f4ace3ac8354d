package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const lookupByEmail = "users.lookupByEmail"

// listAbsent starts a desk whose directory has that many people who are not in Slack.
func listAbsent(t *testing.T, people int) desk {
	var listed strings.Builder
	for i := range people {
		fmt.Fprintf(&listed, "  absent%02d: {email: absent%02[1]d@example.com}\n", i)
	}
	d := newDesk(t, rig.Options{
		Edits: []string{"\npeople:\n", "\npeople:\n" + listed.String(), "finance: [finance1, finance2]", "finance: [group:S0FINANCE]"},
		Workspace: func(c *slacksim.Config) {
			c.Groups = []slacksim.Group{{ID: "S0FINANCE", Members: []string{rig.Finance1}}}
			for _, name := range []string{"zoe", "absent09", "absent11"} { // they have no address until they join
				c.Users = append(c.Users, slacksim.User{ID: "U0" + strings.ToUpper(name), Name: name})
			}
		},
	})
	d.must(d.Sim.WaitCalls(d.Context(), lookupByEmail, people))
	return d
}

func (d desk) join(name string) {
	d.Sim.RecordUser(slacksim.User{ID: "U0" + strings.ToUpper(name), Name: name, Email: name + "@example.com"})
}

func (d desk) awaitFound(name string) {
	d.Bot.WaitLog(`"event":"account_pinned","person":"` + name + `"`)
}

func TestAReloadLooksUpOnlyNewAddresses(t *testing.T) {
	d := listAbsent(t, 5)
	groupReadings := d.Sim.Calls("usergroups.list")
	require.Positive(t, groupReadings)
	d.reload()
	d.reload("idle_end: 24h", "idle_end: 12h")
	assert.Equal(t, groupReadings, d.Sim.Calls("usergroups.list"))

	// Addresses are tried in order, so a repeat would have come before this one.
	d.join("zoe")
	d.reload("\npeople:\n", "\npeople:\n  zoe: {email: zoe@example.com}\n")
	d.awaitFound("zoe")
	assert.Equal(t, 6, d.Sim.Calls(lookupByEmail))
}

func TestSomeoneWhoJoinsSlackLaterIsFoundByTheEvent(t *testing.T) {
	d := listAbsent(t, 1)
	joined := fmt.Sprintf(`{"type":"team_join","user":{"id":"U0ABSENT00","team_id":%q,"profile":{"email":"absent00@example.com"}}}`, d.Sim.Config().TeamID)
	d.must(d.Sim.DeliverEvent(d.Context(), d.wrap(joined)))
	d.awaitFound("absent00")
	assert.Equal(t, 1, d.Sim.Calls(lookupByEmail))
}

func TestSomeoneWhoJoinsSlackUnannouncedIsFoundInTheBackground(t *testing.T) {
	d := listAbsent(t, 12)
	d.join("zoe")
	d.reload("\npeople:\n", "\npeople:\n  zoe: {email: zoe@example.com}\n")
	d.awaitFound("zoe") // so the first lookups have been answered

	d.join("absent09")
	d.join("absent11")
	d.Clock.Advance(time.Hour)
	d.awaitFound("absent09")
	assert.Equal(t, 13+10, d.Sim.Calls(lookupByEmail))
	d.Clock.Advance(time.Minute)
	d.awaitFound("absent11")
	assert.Equal(t, 13+12, d.Sim.Calls(lookupByEmail))
}
