//go:build integration

package memory

import (
	"fmt"
	"testing"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestManyPeopleSendFilesAtOnce(t *testing.T) {
	const screenshots, pdfs = 40, 4
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) { a.Say(fmt.Sprintf("I see %d.", len(p.Files))) })
	r := capped(t, rig.Options{Model: model, Edits: []string{"name: Helpdesk agent", "reads: [images, pdf]"}}, "\nactions:\n")
	screenshot, pdf := rig.Padded(rig.PNG("screen.png", 9, 9), 2<<20), rig.Padded(rig.PDF("scan.pdf", 1), 10<<20)
	var roots []slacksim.Message
	for i := range screenshots + pdfs {
		file := screenshot
		if i < pdfs {
			file = pdf
		}
		roots = append(roots, r.Send(rig.Support1, "look", file).Root)
	}
	r.Ask(rig.Support2, "hi").Wait(rig.Agent, "I see 0.")
	waitForAll(t, r, roots, rig.Agent, []string{"I see 1."})
}
