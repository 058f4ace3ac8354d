package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSlashCommandsAreNotMessages(t *testing.T) {
	d := newDemo(t)
	status, _ := d.post("say", action{As: "UANA", Channel: "CHELP", Text: "/countersign help"})
	assert.Equal(t, http.StatusOK, status)
	_, got := d.post("say", action{As: "UANA", Channel: "CHELP", Text: "/giphy cat"})
	assert.Equal(t, "/giphy is not a valid command. Try /countersign.", got.Error)
	_, got = d.post("say", action{As: "UANA", Channel: "CHELP", Thread: "1.1", Text: "/countersign"})
	assert.Contains(t, got.Error, "in a thread")
	assert.Empty(t, d.sim.History("CHELP"))
}

func TestAServiceOnlyPostsAlerts(t *testing.T) {
	d := newDemo(t)
	d.post("say", action{As: "BWATCH", Channel: "CHELP", Text: "FIRING\nload > 9"})
	require.Len(t, d.sim.History("CHELP"), 1)
	alert := d.sim.History("CHELP")[0]
	assert.Equal(t, []string{"BWATCH", "", ""}, []string{alert.BotID, alert.User, alert.Text})
	assert.Contains(t, d.get("/ui/state?as=UANA"), `"title":"FIRING"`)
	for _, name := range []string{"say", "click", "home/open", "home/click"} {
		_, got := d.post(name, action{As: "BWATCH", Channel: "CHELP", Text: "/countersign"})
		assert.Contains(t, got.Error, "only posts alerts", name)
	}
}

func TestTheClockOnlyMovesForward(t *testing.T) {
	d := newDemo(t)
	for minutes, want := range map[int]int{5: 200, 0: 400, -5: 400, 1 << 50: 400} {
		status, _ := d.post("advance", action{As: "UANA", Minutes: minutes})
		assert.Equal(t, want, status, minutes)
	}
	assert.Equal(t, 5*time.Minute, time.Duration(d.advanced.Load()))
}
