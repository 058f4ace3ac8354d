package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestASentListIsNotCutToFitAnAgentAndSaysIfThereWasMore(t *testing.T) {
	t.Parallel()
	api := newStandIn(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Link", "<?"+r.URL.RawQuery+`p>; rel="next"`)
		_, _ = fmt.Fprintf(w, `[{"text":%q},{"text":%[1]q}]`, strings.Repeat("x", 25<<10))
	})
	r := rig.New(t, rig.Options{Edits: []string{"\nactions:\n", `
actions:
  export:
    rules: [{allow: true}]
    returns: {to: thread}
    run: {http: {url: "` + api.URL + `/l", method: GET, pages: {follow: link, max: 3}}}
`}})
	assert.Regexp(t, `(?s)Rows\W+6\b.*more pages than the 3`, r.Ask(rig.Support1, "export").Wait(rig.Notice, "Result of").PlainText())
}
