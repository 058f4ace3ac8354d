package bench

import (
	"fmt"
	"time"
)

const (
	toCardTarget    = 3.5 // floors
	toSettledTarget = 4.0
	cpuTarget       = 3500 * time.Microsecond
	ackTarget       = 50 * time.Millisecond
	idleMiBTarget   = 50
	readyTarget     = 500 * time.Millisecond
	slowdownTarget  = 1.5
	heapMiBTarget   = 100
	idleCPUTarget   = 0.001
	sameTarget      = 1.1 // the most by which two medians differ and count as the same
)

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
	workingMiB              float64
	idleMiB, ownMiB         float64
	whileHung               hungFigures
	large                   largeFigures
}

func (f figures) String() string {
	var t table
	t.figure("Floor: HTTP round trip, median", f.roundTrip.String())
	t.figure("Floor: bbolt commit, median", f.commit.String())
	latency := func(measure string, s samples, target float64) {
		floors := s.percentile(50).Seconds() / (f.roundTrip.percentile(50) + f.commit.percentile(50)).Seconds()
		t.check(measure, fmt.Sprintf("%s (%.1f floors)", s, floors), fmt.Sprint(target, " floors"), floors <= target)
	}
	latency("Mention to card, median", f.single.toCard, toCardTarget)
	latency("Click to settled card, median", f.single.toSettled, toSettledTarget)
	t.figure(fmt.Sprintf("Whole approvals a second, %d at once", f.atOnce), fmt.Sprintf("%.0f", f.perSecond))
	if f.cpuEach > 0 {
		t.check("The bot's CPU for one approval at that load", ms(f.cpuEach), ms(cpuTarget), f.cpuEach <= cpuTarget)
	}
	t.under("Acknowledgement at that load, p99", f.acks.percentile(99), ackTarget)
	t.under("Acknowledgement while the model hangs, p99", f.whileHung.acks.percentile(99), ackTarget)
	long, fresh := f.whileHung.inLongThread.percentile(50), f.whileHung.inNewThread.percentile(50)
	t.check(fmt.Sprintf("Storing a message after %d others, median", f.longThread), ms(long), ms(fresh)+", as in a new thread", long.Seconds() <= sameTarget*fresh.Seconds())
	if f.idleMiB > 0 {
		t.figure("Memory, straight after light work", fmt.Sprintf("%.1f MiB", f.workingMiB))
		t.check("Memory, idle", fmt.Sprintf("%.1f MiB, of which %.1f is not files", f.idleMiB, f.ownMiB), fmt.Sprint(idleMiBTarget, " MiB"), f.idleMiB <= idleMiBTarget)
	}
	if f.large.requests > 0 {
		f.large.addTo(&t)
	}
	return fmt.Sprintf("%sChecked: %d changed tickets, ledger rows and audit records; in the large store, %d pending requests and %d messages.\n\n",
		&t, f.total, f.large.requests, f.large.messages)
}

func (l largeFigures) addTo(t *table) {
	t.under("Large store: ready", l.ready, readyTarget)
	slowdown := func(measure string, full, empty samples) {
		times := full.percentile(50).Seconds() / empty.percentile(50).Seconds()
		t.check(measure, fmt.Sprintf("%s, %.2f times an empty one's", ms(full.percentile(50)), times), fmt.Sprint(slowdownTarget, " times"), times <= slowdownTarget)
	}
	slowdown("Large store: mention to card, median", l.full.toCard, l.empty.toCard)
	slowdown("Large store: click to settled card, median", l.full.toSettled, l.empty.toSettled)
	t.check("Large store: heap at its largest", fmt.Sprintf("%.1f MiB", l.heapMiB), fmt.Sprint("under ", heapMiBTarget, " MiB"), l.heapMiB < heapMiBTarget)
	if l.idleCPU >= 0 {
		t.check("Large store: CPU, idle", fmt.Sprintf("%.2f%% of a core", 100*l.idleCPU), fmt.Sprintf("none: under %.1f%%", 100*idleCPUTarget), l.idleCPU < idleCPUTarget)
	}
}
