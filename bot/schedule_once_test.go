package bot_test

import (
	"bytes"
	"errors"
	"runtime/debug"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestAScheduleFiresOnceAfterDowntime(t *testing.T) {
	d := scheduled(t, rig.Options{})
	d.restartAt("4 Mar 2041 12:00")
	d.fired("1 Mar 2041 09:00", "This run is late, and replaces every run that was due up to Mon 4 Mar 2041 09:00 UTC.")
	d.Restart()
	d.fireAt("5 Mar 2041 09:00")
	d.firedOnly("1 Mar 2041 09:00", "5 Mar 2041 09:00")
	assert.Contains(t, d.Audit("triggered")[0].Reason, "late")
	assert.Empty(t, d.Audit("triggered")[1].Reason)
}

func TestAScheduleFiresOnceWhateverTheClockDoes(t *testing.T) {
	d := scheduled(t, rig.Options{})
	d.fireAt("1 Mar 2041 09:00")
	d.restartAt("1 Mar 2041 08:59")
	d.restartAt("1 Mar 2041 09:00")
	d.fireAt("2 Mar 2041 09:00")

	// Back by days, and through those days again.
	d.restartAt("28 Feb 2041 12:00")
	d.restartAt("1 Mar 2041 09:00")
	d.restartAt("2 Mar 2041 09:00")

	// A start with no idea of the date.
	d.restartAt("1 Jan 2000 00:00")
	d.restartAt("2 Mar 2041 10:00")
	assert.NotContains(t, d.fireAt("3 Mar 2041 09:00").Root.PlainText(), "late")
	d.firedOnly("1 Mar 2041 09:00", "2 Mar 2041 09:00", "3 Mar 2041 09:00")
}

func TestAWrongYearDoesNotSilenceASchedule(t *testing.T) {
	d := scheduled(t, rig.Options{Edits: []string{"[set_priority]", "[set_priority], per_hour: 1"}})
	d.setClock("1 Mar 2042 08:00")
	d.fired("1 Mar 2041 09:00", "up to Fri 28 Feb 2042")
	d.Bot.WaitLog(`"to":"2042-03-01`)
	d.setClock("1 Mar 2041 10:00")
	d.Bot.WaitLog(`"to":"2041-03-01T10`)
	d.fireAt("2 Mar 2041 09:00")
	d.firedOnly("1 Mar 2041 09:00", "2 Mar 2041 09:00")
}

func TestAScheduleFiresOnceThroughAFaultInEachCommit(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"checkSchedule", "runFiring"} {
		for name, fault := range map[string]struct{ commits, crashes bool }{
			"crash before": {false, true}, "crash after": {true, true}, "failure": {false, false}, "success reported as failure": {true, false},
		} {
			t.Run(step+"/"+name, func(t *testing.T) {
				var sprung, dead atomic.Bool
				d := scheduled(t, rig.Options{AroundCommit: func(commit func() error) error {
					stack, failure := debug.Stack(), errors.New("injected")
					// The check after the clock's jump could otherwise do the timer's work first.
					if dead.Load() || !sprung.Load() && bytes.Contains(stack, []byte("watchClock")) {
						return failure
					}
					if !bytes.Contains(stack, []byte("(*Service)."+step)) || sprung.Load() {
						return commit()
					}
					dead.Store(fault.crashes)
					defer sprung.Store(true)
					if fault.commits {
						return errors.Join(commit(), failure)
					}
					return failure
				}})
				d.setClock("1 Mar 2041 09:00")
				if require.Eventually(t, sprung.Load, patience, poll); fault.crashes {
					d.Bot.Kill()
					dead.Store(false)
					d.Start()
				}
				thread := d.fired("1 Mar 2041 09:00")
				d.fireAt("2 Mar 2041 09:00")
				d.firedOnly("1 Mar 2041 09:00", "2 Mar 2041 09:00")
				assert.Len(t, thread.All(rig.Card), 1)
			})
		}
	}
}

// holdNotice fires the schedule, and has Slack post its notice but not answer.
func (d desk) holdNotice(due string) (release func()) {
	hold := make(chan struct{})
	d.Sim.Fail(postMessage, slacksim.Fault{Hold: hold, Landed: true, Match: func(c slacksim.Call) bool { return c.ThreadTS == "" }})
	d.setClock(due)
	d.posted(due, starts)
	return func() { close(hold) }
}

func TestAScheduleFindsItsNoticeAfterACrashAndDaysDown(t *testing.T) {
	d := scheduled(t, rig.Options{})
	defer d.holdNotice("1 Mar 2041 09:00")()
	d.restartAt("3 Mar 2041 12:00")
	d.fired("1 Mar 2041 09:00").Wait(rig.Notice, "This run is late", "3 Mar 2041")
	d.fireAt("4 Mar 2041 09:00")
	d.firedOnly("1 Mar 2041 09:00", "4 Mar 2041 09:00")
}

func TestAScheduleFiresOnceAfterSlackWasDown(t *testing.T) {
	d := scheduled(t, rig.Options{})
	lift := d.Sim.Fail(postMessage, slacksim.Fault{Error: "service_unavailable", Times: 1000})
	d.setClock("1 Mar 2041 09:00")
	d.Bot.WaitLog("job will be retried")
	d.restartAt("2 Mar 2041 09:00")
	d.Bot.WaitLog("job will be retried")
	lift()
	d.setClock("2 Mar 2041 10:00")
	d.fired("1 Mar 2041 09:00", "up to Sat 2 Mar 2041")
	d.fireAt("3 Mar 2041 09:00")
	d.firedOnly("1 Mar 2041 09:00", "3 Mar 2041 09:00")
}

func TestAScheduleThatIsRemovedBeforeItPostsDoesNotRun(t *testing.T) {
	d := scheduled(t, rig.Options{})
	lift := d.Sim.Fail(postMessage, slacksim.Fault{Error: "service_unavailable", Times: 1000})
	d.setClock("1 Mar 2041 09:00")
	d.Bot.WaitLog("job will be retried")
	d.restartAt("1 Mar 2041 10:00", "  daily:", "  #daily:")
	lift()
	d.Bot.WaitLog(`"event":"trigger_refused"`)
	d.firedOnly()
}

func TestAQuickReplyDoesNotTakeASchedulesRun(t *testing.T) {
	d := scheduled(t, rig.Options{})
	release := d.holdNotice("1 Mar 2041 09:00")
	taken := d.posted(starts)
	taken.Drain(rig.Lead1)
	release()
	taken.Wait(rig.Notice, "the schedule runs in a new thread")
	root, err := d.Sim.WaitChannel(d.Context(), rig.Channel, func(m slacksim.Message) bool { return m.TS != taken.Root.TS && rig.Is(rig.Notice, starts)(m) })
	d.must(err)
	d.ThreadOf(root).Wait(rig.Card, "Asked by schedule:daily.")
	assert.Empty(t, taken.All(rig.Card))
	assert.Len(t, d.Audit("triggered"), 1)
}

func TestARestoredBackupFiresNothingAgain(t *testing.T) {
	var cfg atomic.Pointer[config.Config]
	d := scheduled(t, rig.Options{Loaded: cfg.Store})
	release := d.holdNotice("1 Mar 2041 09:00")
	var backup bytes.Buffer
	d.must(d.Bot.App.Store().Backup(d.Context(), &backup))
	release()
	d.fired("1 Mar 2041 09:00")
	d.fireAt("2 Mar 2041 09:00")

	d.Bot.Stop()
	_, err := app.Restore(d.Context(), cfg.Load(), &backup, d.Dir+"/replaced")
	d.must(err)
	d.Start()
	d.Bot.WaitLog(`"event":"trigger_refused"`)
	d.setClock("3 Mar 2041 09:00")
	d.posted("3 Mar 2041 09:00 UTC, and is skipped. Every action is paused.")
	assert.Empty(t, d.Audit("triggered"))
	assert.Len(t, d.Sim.History(rig.Channel), 3)
}
