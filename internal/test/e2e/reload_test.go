package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func awaitAlert(t *testing.T, r *rig.Rig, admin, text string) slacksim.Message {
	t.Helper()
	m, err := r.Sim.WaitChannel(r.Context(), r.Sim.DM(admin), rig.Is(rig.Notice, text))
	require.NoError(t, err)
	return m
}

var listedPeople = regexp.MustCompile(`people:\n(  .*\n)+`)

// takePeopleFrom replaces the configuration's people with a file's name.
func takePeopleFrom(t *testing.T, r *rig.Rig, file string) {
	r.Edit(listedPeople.FindString(contentOf(t, r.ConfigPath)), "people: "+file+"\n")
}

func withPeopleIn(text, file string) string {
	return listedPeople.ReplaceAllString(text, "people: "+file+"\n")
}

func replaceOnce(t *testing.T, text, old, changed string) string {
	require.Contains(t, text, old)
	return strings.Replace(text, old, changed, 1)
}

// replaceFile replaces a file whole, as an export or a rotation does.
func replaceFile(t *testing.T, r *rig.Rig, file, text string) {
	draft := filepath.Join(r.Dir, "draft")
	require.NoError(t, os.WriteFile(draft, []byte(text), 0o600))
	require.NoError(t, os.Rename(draft, filepath.Join(r.Dir, file)))
}

const peopleButLead2 = "\ufeffName;Work email;Slack ID\r\nsupport1;;U0SUPPORT1\r\nsupport2;;U0SUPPORT2\r\nlead1;Lead1@example.com;\r\nfinance1;;U0FINANCE1\r\nfinance2;;U0FINANCE2\r\n"

func TestARoleRemovedIsGoneForTheNextClick(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	thread, card := askLeads(r)
	r.Edit("leads: [lead1, lead2]", "leads: [lead1, lead1]") // the file keeps its size
	r.Click(rig.Lead2, card, "Approve")
	r.Told(rig.Lead2, toldNoRole)

	r.Edit("leads: [lead1, lead1]", "leads: [finance1]")
	r.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Approved by finance1")
}

func TestSIGHUPReloadsAFileThatLooksUnchanged(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	_, card := askLeads(r)
	before, err := os.Stat(r.ConfigPath)
	require.NoError(t, err)
	r.Edit("leads: [lead1, lead2]", "leads: [lead1, lead1]")
	require.NoError(t, os.Chtimes(r.ConfigPath, before.ModTime(), before.ModTime()))
	require.NoError(t, r.Bot.Process.Signal(syscall.SIGHUP))
	r.Bot.WaitLog("configuration reloaded")
	r.Click(rig.Lead2, card, "Approve")
	r.Told(rig.Lead2, toldNoRole)
}

func TestAnIdleBotReloadsAndSaysWhatNeedsARestart(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	r.Edit("slack:\n", "slack:\n  files: false\n")
	r.Bot.WaitLog("take a restart")
	r.Bot.WaitLog("configuration reloaded")
}

func TestABadFileLeavesTheOldOneRunningAndSaysSoOnce(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	thread, card := askLeads(r)
	r.Edit("leads: [lead1, lead2]", "leads: [lead1]", "sessions:", "sesions:")
	assert.Regexp(t, `old one stays in force.*countersign.yaml:\d+: .*did you mean`, r.Bot.WaitLog("not reloaded"))
	for _, admin := range []string{rig.Lead1, rig.Lead2} {
		assert.NotContains(t, awaitAlert(t, r, admin, "could not be reloaded").PlainText(), "sesions")
	}
	r.Edit("admins:", "admns:")
	r.Bot.WaitLog("admns")
	r.Click(rig.Lead2, card, "Approve")
	thread.Wait(rig.Card, "Approved by lead2")

	// Alerts keep their order, so a repeat would have come before this one.
	r.Edit("sesions:", "sessions:", "admns:", "admins:", "leads: [lead1]", "leads: [lead1, gone]")
	awaitAlert(t, r, rig.Lead1, "holds nothing")
	assert.Len(t, r.Sim.History(r.Sim.DM(rig.Lead1)), 2)
	assert.Empty(t, r.Sim.History(r.Sim.DM(rig.Support1)))
}

func TestALeaverLosesTheirRightsThoughARoleStillNamesThem(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	_, card := askLeads(r)
	r.Edit("  lead2: {slack: U0LEAD2}\n", "")
	r.Click(rig.Lead2, card, "Approve")
	r.Told(rig.Lead2, toldUnknown)
	assert.Contains(t, r.Bot.WaitLog("holds nothing"), "lead2")

	r.Bot.Stop()
	for _, command := range []string{"check", "serve"} {
		output, code := r.Run(command)
		assert.Equal(t, 1, code)
		assert.Regexp(t, `countersign.yaml:\d+: roles.leads: "lead2" is not in people`, output)
	}
}

func TestPeopleFilesReload(t *testing.T) {
	for file, c := range map[string]struct{ others, lead2 string }{
		"people.csv": {peopleButLead2, "lead2; LEAD2@example.com ;\r\n"},
		"people.yaml": {
			"support1: {slack: U0SUPPORT1}\nsupport2: {slack: U0SUPPORT2}\nlead1: {slack: U0LEAD1}\nfinance1: {slack: U0FINANCE1}\nfinance2: {slack: U0FINANCE2}\n",
			"lead2: {email: lead2@example.com}\n",
		},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, rig.Options{Binary: true, Stopped: true, Workspace: giveAddresses})
			takePeopleFrom(t, r, file)
			replaceFile(t, r, file, c.others+c.lead2)
			r.Start()
			thread, card := askLeads(r)
			r.Ask(rig.Lead1, "get_ticket ticket_id=TKT-1").Wait(rig.Agent) // their account is known by now

			replaceFile(t, r, file, c.others)
			r.Click(rig.Lead2, card, "Approve")
			r.Told(rig.Lead2, toldUnknown)
			awaitAlert(t, r, rig.Lead1, "holds nothing")
			output, code := r.Run("check")
			assert.Equal(t, 1, code, output)

			r.Restart() // an export must not keep the bot from starting
			replaceFile(t, r, file, c.others+c.lead2)
			r.Click(rig.Lead2, card, "Approve")
			thread.Wait(rig.Card, "Approved by lead2")
		})
	}
}

func TestAReloadSucceedsOnceAMissingFileAppears(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	takePeopleFrom(t, r, "late.csv")
	r.Bot.WaitLog("not reloaded")
	replaceFile(t, r, "late.csv", peopleButLead2)
	r.Bot.WaitLog("configuration reloaded")
	assert.Equal(t, 1, strings.Count(r.Bot.Log(), "not reloaded"))
}
