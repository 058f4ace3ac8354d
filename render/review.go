package render

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// Slack's limits on a view are 100 blocks and 250 kB. The note and the links keep within the rest.
const (
	viewBlocks = 90
	viewBytes  = 200_000
)

// ReviewBlocks returns the blocks of a modal: [Ahead], the [Card], and a note that answers
// the person's last press. If they would not fit, whole is false and there is nothing to press.
func ReviewBlocks(r approvals.Request, note string, links ...approvals.Link) (blocks json.RawMessage, whole bool) {
	var all []json.RawMessage
	add := func(array json.RawMessage) {
		var more []json.RawMessage
		_ = json.Unmarshal(array, &more) // this package wrote it
		all = append(all, more...)
	}
	for _, m := range append(Ahead(r), Card(r, links...)) {
		add(m.Blocks)
	}
	// Measured as it is sent, which is with <, > and & escaped.
	if sent, _ := json.Marshal(all); len(all) > viewBlocks || len(sent) > viewBytes {
		const tooLong = "This request is too long to show here. The full request is being sent to your direct messages, under this app's Messages tab."
		return encode([]block{richText(entry{headline(r), line(plain(tooLong))})}), false
	}
	if note != "" {
		add(encode([]block{noteBlock(note)}))
	}
	var joined [][]byte
	for _, b := range all {
		joined = append(joined, b)
	}
	return slices.Concat([]byte("["), bytes.Join(joined, []byte(",")), []byte("]")), true
}

func noteBlock(note string) block {
	return richText(entry{{kind: quotation, runs: []run{bold(spell.Line(note))}}})
}
