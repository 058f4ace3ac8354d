package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	planCardTarget    = 500 * time.Millisecond
	planAppliedTarget = time.Second
	redrawsTarget     = 5
)

// A shape is how many items a plan has, and how many steps each of them has.
type shape struct{ items, steps int }

func BenchmarkPlans(b *testing.B) {
	for b.Loop() {
		fmt.Print(measurePlans(b, 5, 200*time.Millisecond, shape{100, 1}, shape{50, 2}, shape{1, 100}))
	}
}

func TestASmallRunOfPlansDoesItsWork(t *testing.T) {
	assert.Contains(t, measurePlans(t, 1, 0, shape{2, 2}).String(), "Plan of 2 × 2 steps: redraws")
}

// measurePlans times each shape so many times. pause lets the work that follows one timed step
// end before the next begins.
func measurePlans(t testing.TB, times int, pause time.Duration, shapes ...shape) *table {
	tickets := 1
	for _, s := range shapes {
		tickets += times * s.items * s.steps
	}
	d, figures := newDriver(t, tickets), &table{}
	d.runPlan(t, shape{1, 1}, pause) // to warm up
	for _, s := range shapes {
		var took latencies
		var cpu samples
		var redraws int
		for range times {
			used, drawn := cpuTime(d.Bot.Process), d.Sim.Calls("chat.update")
			took.add(d.runPlan(t, s, pause))
			cpu, redraws = append(cpu, cpuTime(d.Bot.Process)-used), max(redraws, d.Sim.Calls("chat.update")-drawn)
		}
		name := fmt.Sprintf("Plan of %d × %d steps: ", s.items, s.steps)
		figures.under(name+"mention to card, median", took.toCard.percentile(50), planCardTarget)
		figures.under(name+"click to settled card, median", took.toSettled.percentile(50), planAppliedTarget)
		figures.check(name+"redraws, at most", fmt.Sprint(redraws), fmt.Sprint(redrawsTarget), redraws <= redrawsTarget)
		if cpu.percentile(50) > 0 {
			figures.figure(name+"the bot's CPU, median", ms(cpu.percentile(50)))
		}
	}
	require.Equal(t, fmt.Sprint(tickets), d.Value("SELECT count(*) FROM tickets WHERE subject = 'Benchmark' AND priority = 'high'"))
	require.Equal(t, fmt.Sprint(tickets), d.Value("SELECT count(*) FROM countersign_applied"))
	return figures
}

// planText raises the priority of a new ticket with each step.
func (d *driver) planText(s shape) string {
	var items []string
	for range s.items {
		var steps []string
		for range s.steps {
			steps = append(steps, fmt.Sprintf(`{"action":"set_priority","arguments":{"ticket_id":%q,"priority":"high"}}`, ticket(int(d.begun.Add(1))-1)))
		}
		items = append(items, `{"steps":[`+strings.Join(steps, ",")+`]}`)
	}
	return approvals.PlanAction + ` {"items":[` + strings.Join(items, ",") + `]}`
}

func (d *driver) runPlan(t testing.TB, s shape, pause time.Duration) (a approval) {
	text := d.planText(s)
	time.Sleep(pause)
	start := time.Now()
	thread := d.Ask(rig.Support1, text)
	card, err := d.Sim.Wait(d.Context(), thread.Root.Channel, thread.Root.TS, func(m slacksim.Message) bool { return slices.Contains(m.Buttons(), "Approve") })
	require.NoError(t, err)
	a.toCard = time.Since(start)

	time.Sleep(pause)
	start = time.Now()
	d.Click(rig.Lead2, card, "Approve")
	_, err = d.Sim.Wait(d.Context(), card.Channel, card.ThreadTS, func(m slacksim.Message) bool { return m.TS == card.TS && rig.Is(rig.Card, "Applied.")(m) })
	require.NoError(t, err)
	a.toSettled = time.Since(start)
	thread.Wait(rig.Agent, "applied")
	return a
}
