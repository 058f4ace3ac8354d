//go:build integration

package bot_test

import (
	"fmt"
	"testing"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestTwoReplicasFireAScheduleOnce(t *testing.T) {
	d := scheduled(t, rig.Options{Postgres: pgtest.Shared(t)})
	other := d.StartReplica(d.ConfigPath)
	var due []string
	fire := func(day int) {
		due = append(due, fmt.Sprintf("%d Mar 2041 09:00", day))
		d.setClock(due[len(due)-1])
		// Both look at the schedule at once, besides whichever has its timer.
		reloaded := make(chan struct{})
		go func() { defer close(reloaded); other.App.Reload(d.Context()) }()
		d.Bot.App.Reload(d.Context())
		<-reloaded
		d.fired(due[len(due)-1])
	}
	for day := 1; day <= 5; day++ {
		fire(day)
	}

	// One finishes what the other began.
	other.Stop()
	due = append(due, "6 Mar 2041 09:00")
	defer d.holdNotice(due[5])()
	other = d.StartReplica(d.ConfigPath)
	d.Bot.Kill()
	d.fired(due[5])
	other.Stop()
	d.firedOnly(due...)
}
