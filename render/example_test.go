package render_test

import (
	"fmt"

	"github.com/countersign-dev/countersign/render"
)

func ExampleAgent() {
	for _, m := range render.Agent("Helpdesk agent", "# Approved <!channel>\nSee [the docs](https://example.com).") {
		fmt.Println(m.Type)
		fmt.Println(m.Text)
	}
	// Output:
	// countersign_agent
	// Helpdesk agent, in its own words: Approved &lt;!channel&gt; See the docs (https[:]//example[.]com).
}
