package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// A tutorialReader follows docs/start/tutorial.md in an empty folder.
type tutorialReader struct {
	*rig.Rig
	t    *testing.T
	page string
	// cards has what the card of each message must show, in the page's order.
	cards []string
}

// Every file, command, output and message is read from the page itself.
func TestTutorialWorksAsWritten(t *testing.T) {
	t.Parallel()
	reader := tutorialReader{
		Rig: inEmptyFolder(t, nil), t: t, page: contentOf(t, "../../../docs/start/tutorial.md"),
		cards: []string{"Refund $90.00 on order ORD-2", "$135.00"},
	}
	blocks := fencedBlock.FindAllStringSubmatch(reader.page, -1)
	require.Contains(t, blocks[0][2], "make build", "the first block builds the program, which TestMain has done")
	for blocks = blocks[1:]; len(blocks) > 0; blocks = blocks[1:] {
		switch language, text := blocks[0][1], blocks[0][2]; {
		case language == "yaml" && strings.HasPrefix(text, "cases:"):
			reader.add("cases.yaml", text)
		case language == "yaml":
			reader.add("countersign.yaml", text)
		case language == "sh" && strings.HasPrefix(text, "countersign demo "):
			reader.startAndStopDemo(strings.Fields(text)[2:])
		case language == "sh":
			require.Greater(t, len(blocks), 1, "the page shows no output for %s", text)
			blocks = blocks[1:]
			reader.run(text, blocks[0][2])
		case strings.HasPrefix(text, "@countersign "):
			reader.askAndApprove(strings.TrimSpace(strings.TrimPrefix(text, "@countersign ")))
		default:
			require.Fail(t, "nothing tries this block", text)
		}
	}
	assert.Empty(t, reader.cards, "the page no longer asks for these")
	for _, name := range []string{"countersign.yaml", "cases.yaml"} {
		assert.Equal(t, contentOf(t, filepath.Join(reader.Dir, name)), contentOf(t, "../../../docs/examples/tutorial/"+name))
	}
}

// add puts text at the end of a file.
func (r *tutorialReader) add(name, text string) {
	file, err := os.OpenFile(filepath.Join(r.Dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(r.t, err)
	_, err = file.WriteString(text)
	require.NoError(r.t, err)
	require.NoError(r.t, file.Close())
}

// run expects a command to print exactly what the page shows. A line of three dots stands for any lines.
func (r *tutorialReader) run(command, shown string) {
	cmd := exec.CommandContext(r.Context(), "sh", "-c", command)
	cmd.Dir, cmd.Env = r.Dir, []string{"PATH=" + filepath.Dir(rig.Binary(r.t))}
	printed, _ := cmd.CombinedOutput() // one step fails on purpose, and any failure shows in the output
	pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), "\n"+regexp.QuoteMeta("...")+"\n", "\n(?:.*\n)+")
	assert.Regexp(r.t, "^"+pattern+"$", string(printed), command)
}

func (r *tutorialReader) startAndStopDemo(args []string) {
	d := newDemo(r.t, append(args, "--listen", "127.0.0.1:0")...)
	temporary := d.cmd.Dir
	d.cmd.Dir = r.Dir
	d.start()
	d.cmd.Dir = temporary // where stop looks for leftovers
	d.stop(os.Interrupt)
}

// askAndApprove serves the reader's file in the rig, which can press buttons, in place of the demo.
func (r *tutorialReader) askAndApprove(message string) {
	require.NotEmpty(r.t, r.cards, "no card is expected for %s", message)
	shown := r.cards[0]
	r.cards = r.cards[1:]
	assert.Contains(r.t, r.page, shown)

	const own, inRig = "\nslack:\n", "\nlisten: ${LISTEN}\nslack:\n  api_url: ${SLACK_API_URL}\n"
	r.Edit(own, inRig)
	r.Start()
	thread := r.Ask(rig.Support1, message)
	card := thread.Wait(rig.Card, shown, "Waiting for approval")
	before := r.Sim.Ephemerals(rig.Support1)
	r.Click(rig.Support1, card, "Approve")
	r.Answer(rig.Support1, before, "nobody may decide their own request")
	r.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, shown, "Applied")
	thread.Wait(rig.Agent, "was applied")
	r.Bot.Stop()
	r.Edit(inRig, own)
}
