package console

import (
	"fmt"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

func requestPath(id string) string { return Root + "requests/" + id }

// RequestPage is the address of a request's page less the ID, or "" if the console is off.
func RequestPage(c config.Console) string {
	if c.URL == "" {
		return ""
	}
	return c.URL + requestPath("")
}

type requestPage struct {
	frame
	Request  approvals.Request
	View     render.View
	Timeline []timelineStep
	Items    []planItem
	Related  []link
	choices
	// Draft is what was put into a form that has not counted yet.
	Draft draft
}

func newRequestPage(r approvals.Request) requestPage {
	view := render.ViewOf(r)
	return requestPage{Request: r, View: view, Items: planItems(r, view), Timeline: timeline(r, view), Related: related(r)}
}

// id is the request that the path names, or "". A tail will not do: that it is
// ambiguous would tell of requests that the visitor may not see.
func (v *visit) id() string {
	if id := strings.ToUpper(v.r.PathValue("id")); wholeID.MatchString(id) {
		return id
	}
	return ""
}

func (v *visit) find(tx *store.Tx) (approvals.Request, bool) {
	if v.standing == auditor {
		return approvals.Get(tx, v.id())
	}
	return v.cfg.Approvals.Show(tx, v.session.Account, v.id())
}

func (v *visit) request() error { return v.showRequest(approvals.Ruling{}) }

// showRequest draws the request under the answer to a decision that was refused, if any.
func (v *visit) showRequest(refused approvals.Ruling) error {
	var page requestPage
	var found bool
	err := v.view(func(tx *store.Tx) {
		var r approvals.Request
		if r, found = v.find(tx); found {
			page = newRequestPage(r)
			page.choices = v.choices(tx, r, page.View.Offers)
		}
	})
	if err != nil {
		return err
	} else if !found && v.standing == auditor && refused.Refusal == "" {
		return v.notStored()
	} else if !found {
		return noSuchRequest
	}
	page.frame, page.Draft = v.frame(page.View.Title, ""), v.typed()
	page.Error, page.Refusal = refused.Message, refused.Refusal
	if r := page.Request; r.State == approvals.Approved && !r.Held && !r.Scheduled && !r.HandsOver && page.Notice != "" {
		v.w.Header().Set("Refresh", "2") // for the outcome, and only while the notice lasts
	}
	return show(v, statusOf(refused.Refusal), "request", page)
}

// related leads to the requests that r belongs to, came from or led to.
func related(r approvals.Request) (links []link) {
	add := func(label, id string) { links = append(links, link{label, requestPath(id)}) }
	if r.Step != nil {
		add(fmt.Sprintf("This is step %d of a plan. Open the plan", r.Step.Number), r.Step.Plan)
	}
	if len(r.Items) == 1 && r.Steps == 1 && r.Items[0][0].State == approvals.Unknown { // such a plan lists no steps
		add("Record what happened", r.Items[0][0].ID)
	}
	if p := r.Prompt; p != nil && p.Choice == approvals.Undo {
		add("Open the request that this undoes", p.Request)
	} else if p != nil {
		add("Open the request that this replaces", p.Request)
	}
	if r.FollowUp != "" && r.Suggestion != nil {
		add("Open the request with the accepted values", r.FollowUp)
	} else if r.FollowUp != "" {
		add("Open the request to undo this", r.FollowUp)
	}
	return links
}
