package console

import (
	"net/http"
	"regexp"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

const pageSize = 25

var wholeID = regexp.MustCompile(`^[0-9A-Z]{26}$`)

type listPage struct {
	frame
	Intro, Empty string
	Rows         []row
	// Older is the ID to go on from.
	Older string
	Later bool
}

// A row is a request in a list.
type row struct {
	approvals.Request
	Title string
	// Status is its state, or what it waits for once it is approved.
	Status string
	// Ends is when a pending request or a live grant runs out.
	Ends time.Time
}

func (v *visit) inbox() error {
	return v.list(v.cfg.Approvals.Waiting, listPage{
		frame: v.frame("Inbox", "inbox"), Intro: "Requests that you can decide now.", Empty: "Nothing is waiting for you.",
	})
}

func (v *visit) history() error {
	return v.list(v.cfg.Approvals.Involving, listPage{
		frame: v.frame("History", "history"), Intro: "Requests that you asked for or decided.", Empty: "You have not asked for or decided anything yet.",
	})
}

func (v *visit) grants() error {
	return v.list(v.cfg.Approvals.Revocable, listPage{
		frame: v.frame("Grants", "grants"), Intro: "Approvals that still cover further requests. Open one to revoke it.", Empty: "There is no live grant that you could revoke.",
	})
}

func (v *visit) list(source func(*store.Tx, identity.Account, approvals.Page) []approvals.Request, page listPage) error {
	before := v.r.URL.Query().Get("before")
	if page.Later = before != ""; page.Later && !wholeID.MatchString(before) {
		return badInput("The parameter before must be a request's whole ID.")
	}
	var found []approvals.Request
	if err := v.view(func(tx *store.Tx) {
		found = source(tx, v.session.Account, approvals.Page{Before: before, Limit: pageSize + 1})
	}); err != nil {
		return err
	}
	if len(found) > pageSize {
		found, page.Older = found[:pageSize], found[pageSize-1].ID
	}
	for _, r := range found {
		row := row{Request: r, Title: render.ViewOf(r).Title, Status: rowStatus(r)}
		if r.State == approvals.Pending {
			row.Ends = r.Expires
		} else if r.Grant.Live() {
			row.Ends = r.Grant.Until
		}
		page.Rows = append(page.Rows, row)
	}
	return show(v, http.StatusOK, "list", page)
}

func rowStatus(r approvals.Request) string {
	switch {
	case r.Held:
		return "held"
	case r.Scheduled:
		return "scheduled"
	case r.Undone && r.Steps <= 1: // the undo of a longer plan may have left some steps as they were
		return "undone"
	case r.State == approvals.Partial:
		return "partly applied"
	case r.Offer == approvals.Accept:
		return "change suggested"
	}
	return string(r.State)
}
