package render_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
)

func TestTheFullestOverviewFitsSlackAndApprovesNothing(t *testing.T) {
	for name, text := range map[string]string{"short": "x", "hostile": hostile, "spelled out": strings.Repeat("\x01\x02", 100)} {
		t.Run(name, func(t *testing.T) {
			w, r := newWorkspace(t), crowded()
			r.Card.Title, r.Created = text, time.Now()
			r.Grant = &approvals.Grant{Resource: approvals.Span{Text: fmt.Sprintf("%.200s", text), Author: approvals.FromAgent}, Times: 3, Until: time.Now()}
			many := slices.Repeat([]approvals.Request{r}, 50)
			o := render.Overview{Waiting: many, Asked: many, Approved: many, Grants: many, Outcomes: many, Depth: 50, Admin: true, Command: "/countersign"}
			o.Warning, o.Drawn = "Some groups cannot be read.", time.Now()
			o.Links = func(approvals.Request) []approvals.Link {
				return []approvals.Link{{Label: "Open the thread", URL: "https://example.slack.com/archives/CHELP/p1"}}
			}
			for i := range 40 {
				o.Actions = append(o.Actions, fmt.Sprintf("%s%d", strings.Repeat("a", 62), i))
			}
			for _, action := range o.Actions[:10] {
				o.Pauses = append(o.Pauses, approvals.Pause{Action: action, Person: text, Reason: text, Since: time.Now()})
			}

			w.call("views.publish", url.Values{"user_id": {"U0LEAD1"}, "view": {`{"type":"home","blocks":` + string(o.Home(text)) + `}`}})
			home, _ := w.Home("U0LEAD1")
			assert.Contains(t, home.PlainText(), "There are more")
			assert.Contains(t, home.PlainText(), "type /countersign pause ACTION")
			labels := home.Buttons()
			for _, m := range append(render.Snapshot(r), o.Message(), o.GrantsMessage(), render.TooLong(r)) {
				w.call("chat.postMessage", carelessly(m))
			}
			for _, m := range w.History("CHELP") {
				assert.Empty(t, slices.Concat(m.Pings, m.Unfurls))
				labels = append(labels, m.Buttons()...)
			}
			require.NotEmpty(t, labels)
			for _, label := range labels {
				assert.Regexp(t, `^(Review|Revoke|Open the thread ↗|Pause .*|Resume .*)$`, label)
			}
		})
	}
}
