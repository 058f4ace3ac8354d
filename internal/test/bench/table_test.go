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

// A table holds one benchmark's figures, and prints as Markdown for the documentation.
type table struct{ rows [][4]string }

// figure adds a measure that has no target.
func (t *table) figure(measure, figure string) { t.rows = append(t.rows, [4]string{measure, figure}) }

// check adds a measure, its target and whether that was met.
func (t *table) check(measure, figure, target string, met bool) {
	result := "missed"
	if met {
		result = "met"
	}
	t.rows = append(t.rows, [4]string{measure, figure, target, result})
}

// under adds a time that should be shorter than limit.
func (t *table) under(measure string, took, limit time.Duration) {
	t.check(measure, ms(took), "under "+ms(limit), took < limit)
}

func (t *table) String() string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	head := [][4]string{{"Measure", "Figure", "Target", "Result"}, {"---", "---", "---", "---"}}
	for _, row := range append(head, t.rows...) {
		_, _ = fmt.Fprintf(aligned, "| %s\t|\n", strings.Join(row[:], "\t| "))
	}
	_ = aligned.Flush() // a Builder does not fail
	return "\n" + text.String() + "\n"
}

type samples []time.Duration

// percentile is by nearest rank.
func (s samples) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s))[(len(s)*p+99)/100-1]
}

func (s samples) String() string { return ms(s.percentile(50)) + ", p99 " + ms(s.percentile(99)) }

func ms(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

func TestPercentilesAreByNearestRank(t *testing.T) {
	var s samples
	for n := range 200 {
		s = append(s, time.Duration(200-n))
	}
	assert.Equal(t, samples{100, 198, 200}, samples{s.percentile(50), s.percentile(99), s.percentile(100)})
}

func TestATableSaysWhichTargetsWereMissed(t *testing.T) {
	var figures table
	figures.figure("Calls", "4")
	figures.under("Quick", time.Millisecond, 2*time.Millisecond)
	figures.under("Slow", 2*time.Millisecond, 2*time.Millisecond)
	assert.Equal(t, `
| Measure | Figure  | Target        | Result |
| ---     | ---     | ---           | ---    |
| Calls   | 4       |               |        |
| Quick   | 1.00 ms | under 2.00 ms | met    |
| Slow    | 2.00 ms | under 2.00 ms | missed |

`, figures.String())
}
