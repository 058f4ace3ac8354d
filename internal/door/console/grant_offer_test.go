package console_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

var hiddenField = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)">`)

func TestAPageFromBeforeAnEditGivesNoOtherGrantThanItShows(t *testing.T) {
	s := newSite(t, rule, "{by: [leads], grant: {resource: args.ticket_id, for: 30m, times: 3}}")
	_, id := s.ask(rig.Support1, raise)
	lead := s.SignIn(rig.As("lead1"))
	grantFrom := func(page rig.Page) rig.Page {
		form := []string{"choice", "grant"}
		for _, field := range hiddenField.FindAllStringSubmatch(page.HTML, -1) {
			if field[1] != "csrf" {
				form = append(form, field[1:]...)
			}
		}
		return lead.Post("requests/"+id+"/decide", form...)
	}
	old := lead.Get("requests/" + id)
	s.Edit("times: 3", "times: 300")

	again := grantFrom(old)
	s.shows(again, 409, "has changed since you were shown it", "up to 300 more times")
	s.shows(grantFrom(again), 200, "is recorded")
	assert.Len(t, s.Audit("decision_refused"), 1)
}
