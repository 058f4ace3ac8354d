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
	sameTarget      = 1.1 // the most by which two medians differ and count as the same
)

type samples []time.Duration

// percentile is by nearest rank.
func (s samples) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s))[(len(s)*p+99)/100-1]
}

func (s samples) String() string { return ms(s.percentile(50)) + ", p99 " + ms(s.percentile(99)) }

func ms(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

type figures struct {
	plan
	total                   int
	roundTrip, commit       samples
	toCard, toSettled, acks samples
	perSecond, idleMiB      float64
	whileHung               hungFigures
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
	latency("Mention to card, median", f.toCard)
	latency("Click to settled card, median", f.toSettled)
	row(fmt.Sprintf("Whole approvals a second, %d at once", f.atOnce), fmt.Sprintf("%.0f", f.perSecond), fmt.Sprint(perSecondTarget), verdict[f.perSecond >= perSecondTarget])
	acknowledgement := func(measure string, s samples) {
		row(measure, ms(s.percentile(99)), "under "+ms(ackTarget), verdict[s.percentile(99) < ackTarget])
	}
	acknowledgement("Acknowledgement at that load, p99", f.acks)
	acknowledgement("Acknowledgement while the model hangs, p99", f.whileHung.acks)
	long, fresh := f.whileHung.inLongThread.percentile(50), f.whileHung.inNewThread.percentile(50)
	row(fmt.Sprintf("Storing a message after %d others, median", f.longThread), ms(long), ms(fresh)+", as in a new thread", verdict[long.Seconds() <= sameTarget*fresh.Seconds()])
	if f.idleMiB > 0 {
		row("Memory, idle", fmt.Sprintf("%.1f MiB", f.idleMiB), fmt.Sprint(idleMiBTarget, " MiB"), verdict[f.idleMiB <= idleMiBTarget])
	}
	_ = table.Flush() // a Builder does not fail
	return fmt.Sprintf("\n%s\nChecked: %d changed tickets, ledger rows and audit records.\n\n", &text, f.total)
}

func TestPercentilesAreByNearestRank(t *testing.T) {
	var s samples
	for n := range 200 {
		s = append(s, time.Duration(200-n))
	}
	assert.Equal(t, samples{100, 198, 200}, samples{s.percentile(50), s.percentile(99), s.percentile(100)})
}
