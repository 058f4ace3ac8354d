package console

import (
	"fmt"
	"math"

	"github.com/countersign-dev/countersign/internal/audit/report"
)

// plots works out the geometry of the report's SVG. It goes into attributes, since the
// content security policy allows no inline style. Every plot has its figures beside it as text.
type plots struct{}

// A length is a part of a plot's width.
type length float64

func (l length) String() string { return fmt.Sprintf("%.2f%%", 100*l) }

type segment struct {
	report.Share
	X, Width length
}

// Segments lays the shares that are not empty end to end.
func (plots) Segments(f report.Figures) (segments []segment) {
	var x length
	for _, share := range f.Shares() {
		if share.Cards > 0 {
			width := length(share.Cards) / length(f.Cards)
			segments, x = append(segments, segment{share, x, width}), x+width
		}
	}
	return segments
}

// Place puts a time on a logarithmic axis from a second to a week, which all rules share.
func (plots) Place(took report.Seconds) length {
	const week = 7 * 24 * 60 * 60
	return length(math.Log(float64(min(max(took, 1), week))) / math.Log(week))
}

// Ticks are the marks on that axis.
func (plots) Ticks() []report.Seconds { return []report.Seconds{60, 60 * 60, 24 * 60 * 60} }

// A bar is one row of a bar chart, in which the largest has the full width.
type bar struct {
	Label, Note string
	Count       int
	Width       length
}

func scaled(bars []bar) []bar {
	most := 1
	for _, b := range bars {
		most = max(most, b.Count)
	}
	for i := range bars {
		bars[i].Width = length(bars[i].Count) / length(most)
	}
	return bars
}

func (plots) TimeBars(bands []report.Band) (bars []bar) {
	for i, band := range bands {
		label := fmt.Sprint(band.From, " or more")
		if i == 0 {
			label = fmt.Sprint("Under ", bands[1].From)
		} else if i+1 < len(bands) {
			label = fmt.Sprint(band.From, " to ", bands[i+1].From)
		}
		bars = append(bars, bar{Label: label, Count: band.Cards})
	}
	return scaled(bars)
}

func (plots) ApproverBars(approvers []report.Approver) (bars []bar) {
	for _, a := range approvers {
		bars = append(bars, bar{Label: a.Name, Count: a.Decisions, Note: fmt.Sprintf("(%d%%)", a.Percent)})
	}
	return scaled(bars)
}
