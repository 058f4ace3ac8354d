package bench

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	largePeople, largeActions = 5000, 300
	reloads                   = 15
	// reloadedTarget allows for the collector, which lets the heap double, and for the old
	// and the new configuration being there together during a reload.
	reloadedTarget = 2.0
	typoCPUTarget  = 0.01
)

func BenchmarkReloads(b *testing.B) {
	for b.Loop() {
		r := rig.New(b, rig.Options{Binary: true, Stopped: true})
		enlarge(b, r)
		r.Start()
		process := r.Bot.Process
		before, used := memoryMiB(process, "VmRSS"), cpuTime(process)
		for i := range reloads {
			require.NoError(b, process.Signal(syscall.SIGHUP))
			r.Bot.WaitMetric(`countersign_config_reloads_total{result="success"}`, float64(i+1))
		}
		after, each := memoryMiB(process, "VmRSS"), (cpuTime(process)-used)/reloads

		r.Edit("sessions:", "sesions:")
		r.Bot.WaitLog("not reloaded")
		time.Sleep(11 * time.Second) // the admins are told, and the idle server gives back its memory once
		share := cpuShare(process, 5*time.Second)

		var t table
		t.check(fmt.Sprintf("Memory after %d reloads of %d people and %d actions", reloads, largePeople, largeActions),
			fmt.Sprintf("%.0f MiB, from %.0f MiB", after, before), fmt.Sprint("under ", reloadedTarget, " times"), after < reloadedTarget*before)
		t.figure("CPU for one such reload", ms(each))
		t.check("CPU while that file has a typo", fmt.Sprintf("%.2f%% of a core", 100*share), fmt.Sprintf("under %.0f%%", 100*typoCPUTarget), share < typoCPUTarget)
		fmt.Print(&t)
	}
}

// enlarge adds people, and copies of the helpdesk's refund.
func enlarge(b *testing.B, r *rig.Rig) {
	text, err := os.ReadFile(r.ConfigPath)
	require.NoError(b, err)
	_, refund, found := strings.Cut(string(text), "\n  refund:\n")
	require.True(b, found)
	var people, actions strings.Builder
	for i := range largePeople {
		fmt.Fprintf(&people, "  person%d: {slack: U1P%06[1]d, email: person%[1]d@example.com}\n", i)
	}
	for i := range largeActions {
		// Each has limits of its own, as real actions would.
		own := strings.NewReplacer("<= 20000", fmt.Sprint("<= ", 20000+i), "<= 100000", fmt.Sprint("<= ", 100000+i))
		fmt.Fprintf(&actions, "  refund%d:\n%s", i, own.Replace(refund))
	}
	r.Edit("\npeople:\n", "\npeople:\n"+people.String(), "\nactions:\n", "\nactions:\n"+actions.String())
}
