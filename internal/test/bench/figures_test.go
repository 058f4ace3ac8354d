package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/assert"
)

const (
	latencyTarget   = 5 * time.Millisecond
	floorsTarget    = 6 // for latency, where that is the longer
	perSecondTarget = 500
	ackTarget       = 50 * time.Millisecond
	idleMiBTarget   = 40
	readyTarget     = 500 * time.Millisecond
	slowdownTarget  = 1.5
	heapMiBTarget   = 100
	idleCPUTarget   = 0.001
	sameTarget      = 1.1 // the most by which two medians differ and count as the same
)

type samples []time.Duration

// percentile is by nearest rank.
func (s samples) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s))[(len(s)*p+99)/100-1]
}

func (s samples) String() string { return ms(s.percentile(50)) + ", p99 " + ms(s.percentile(99)) }

func ms(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

type latencies struct{ toCard, toSettled samples }

func (l *latencies) add(a approval) {
	l.toCard, l.toSettled = append(l.toCard, a.toCard), append(l.toSettled, a.toSettled)
}

type figures struct {
	plan
	total                   int
	roundTrip, commit, acks samples
	single                  latencies
	perSecond               float64
	cpuEach                 time.Duration
	idleMiB, ownMiB         float64
	whileHung               hungFigures
	large                   largeFigures
}

// String is a Markdown table, ready for the documentation.
func (f figures) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	row := func(measure, figure, target, result string) {
		_, _ = fmt.Fprintf(table, "| %s\t| %s\t| %s\t| %s\t|\n", measure, figure, target, result)
	}
	verdict := map[bool]string{true: "met", false: "missed"}
	floor := f.roundTrip.percentile(50) + f.commit.percentile(50)
	latency := func(measure string, s samples) {
		median, target := s.percentile(50), max(latencyTarget, floorsTarget*floor)
		row(measure, fmt.Sprintf("%s (%.1f floors)", s, median.Seconds()/floor.Seconds()), ms(target), verdict[median <= target])
	}

	row("Measure", "Figure", "Target", "Result")
	row("---", "---", "---", "---")
	row("Floor: HTTP round trip, median", f.roundTrip.String(), "", "")
	row("Floor: bbolt commit, median", f.commit.String(), "", "")
	latency("Mention to card, median", f.single.toCard)
	latency("Click to settled card, median", f.single.toSettled)
	row(fmt.Sprintf("Whole approvals a second, %d at once", f.atOnce), fmt.Sprintf("%.0f, at %s of the bot's CPU each", f.perSecond, ms(f.cpuEach)), fmt.Sprint(perSecondTarget), verdict[f.perSecond >= perSecondTarget])
	acknowledgement := func(measure string, s samples) {
		row(measure, ms(s.percentile(99)), "under "+ms(ackTarget), verdict[s.percentile(99) < ackTarget])
	}
	acknowledgement("Acknowledgement at that load, p99", f.acks)
	acknowledgement("Acknowledgement while the model hangs, p99", f.whileHung.acks)
	long, fresh := f.whileHung.inLongThread.percentile(50), f.whileHung.inNewThread.percentile(50)
	row(fmt.Sprintf("Storing a message after %d others, median", f.longThread), ms(long), ms(fresh)+", as in a new thread", verdict[long.Seconds() <= sameTarget*fresh.Seconds()])
	if f.idleMiB > 0 {
		row("Memory, idle", fmt.Sprintf("%.1f MiB, of which %.1f is not files", f.idleMiB, f.ownMiB), fmt.Sprint(idleMiBTarget, " MiB"), verdict[f.idleMiB <= idleMiBTarget])
	}
	if l := f.large; l.requests > 0 {
		row("Large store: ready", ms(l.ready), ms(readyTarget), verdict[l.ready <= readyTarget])
		slowdown := func(measure string, full, empty samples) {
			times := full.percentile(50).Seconds() / empty.percentile(50).Seconds()
			row(measure, fmt.Sprintf("%s, %.2f times an empty one's", ms(full.percentile(50)), times), fmt.Sprint(slowdownTarget, " times"), verdict[times <= slowdownTarget])
		}
		slowdown("Large store: mention to card, median", l.full.toCard, l.empty.toCard)
		slowdown("Large store: click to settled card, median", l.full.toSettled, l.empty.toSettled)
		row("Large store: heap at its largest", fmt.Sprintf("%.1f MiB", l.heapMiB), fmt.Sprint("under ", heapMiBTarget, " MiB"), verdict[l.heapMiB < heapMiBTarget])
		if l.idleCPU >= 0 {
			row("Large store: CPU, idle", fmt.Sprintf("%.2f%% of a core", 100*l.idleCPU), fmt.Sprintf("none: under %.1f%%", 100*idleCPUTarget), verdict[l.idleCPU < idleCPUTarget])
		}
	}
	_ = table.Flush() // a Builder does not fail
	return fmt.Sprintf("\n%s\nChecked: %d changed tickets, ledger rows and audit records; in the large store, %d pending requests and %d messages.\n\n",
		&text, f.total, f.large.requests, f.large.messages)
}

func TestPercentilesAreByNearestRank(t *testing.T) {
	var s samples
	for n := range 200 {
		s = append(s, time.Duration(200-n))
	}
	assert.Equal(t, samples{100, 198, 200}, samples{s.percentile(50), s.percentile(99), s.percentile(100)})
}
