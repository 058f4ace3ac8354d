package console

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

const (
	auditPageSize  = 50
	maxSuggestions = 1000 // of people
)

type auditPage struct {
	frame
	Query url.Values
	// People, Actions, Kinds and Events are what the form offers.
	People, Actions []string
	Kinds           []audit.Kind
	Events          []string
	// AlsoAs are the other names and accounts of the person who was searched for.
	AlsoAs  []string
	Entries []entry
	// Older is the address of the next page, and Download that of all pages, less the format.
	Older, Download string
}

func (v *visit) audit() error {
	page := auditPage{frame: v.frame("Audit log", "audit"), Query: v.r.URL.Query()}
	if err := v.view(func(tx *store.Tx) { v.offerChoices(tx, &page) }); err != nil {
		return err
	}
	query, err := readQuery(page.Query)
	if err != nil {
		page.Error = "Nothing was searched: " + err.Error() + "."
		return show(v, http.StatusBadRequest, "audit", page)
	}
	typed := query.People
	if query.Filter, err = query.FollowPeople(v.ctx, v.cfg.Store, v.Directory); err != nil {
		return err
	}
	page.AlsoAs = slices.DeleteFunc(slices.Clone(query.People), func(label string) bool { return slices.Contains(typed, label) })
	found, err := audit.Search(v.ctx, v.cfg.Store, query)
	if err != nil {
		return err
	}
	if err := v.view(func(tx *store.Tx) { page.Entries = v.entriesOf(tx, found.Records) }); err != nil {
		return err
	}
	search := v.r.URL.Query()
	search.Del("before")
	search.Del("format")
	page.Download = Root + "audit/export?" + search.Encode()
	if found.Next != 0 {
		search.Set("before", strconv.FormatUint(found.Next, 10))
		page.Older = Root + "audit?" + search.Encode()
	}
	return show(v, http.StatusOK, "audit", page)
}

// offerChoices keeps what the address asks for among the choices, so the form never shows another search.
func (v *visit) offerChoices(tx *store.Tx, page *auditPage) {
	sorted := func(list []string) []string {
		slices.Sort(list)
		return slices.DeleteFunc(slices.Compact(list), func(item string) bool { return item == "" })
	}
	page.Actions = sorted(append(v.cfg.Approvals.ActionNames(tx), approvals.PlanAction, page.Query.Get("action")))

	events := []string{page.Query.Get("event")}
	for _, name := range event.All {
		events = append(events, string(name))
	}
	page.Kinds, page.Events = audit.Kinds, slices.DeleteFunc(sorted(events), func(name string) bool {
		return slices.ContainsFunc(audit.Kinds, func(k audit.Kind) bool { return k.Name == name })
	})

	// Anyone may be in the log, so these are only suggestions.
	var people []string
	for _, p := range v.People {
		people = append(people, p.Name)
	}
	if len(people) < maxSuggestions {
		for _, login := range v.Directory.Logins(tx) {
			people = append(people, cmp.Or(login.Person, login.Email))
		}
	}
	people = sorted(people)
	page.People = people[:min(len(people), maxSuggestions)]
}

func readQuery(form url.Values) (q audit.Query, err error) {
	one := func(value string) []string {
		if value = strings.TrimSpace(value); value == "" {
			return nil
		}
		return []string{value}
	}
	q.Limit, q.People, q.Actions, q.Events = auditPageSize, one(form.Get("person")), one(form.Get("action")), one(form.Get("event"))
	q.Requests = one(strings.ToUpper(form.Get("request")))
	if err := q.Check(); err != nil {
		return q, err
	}
	if q.Before, err = strconv.ParseUint(cmp.Or(form.Get("before"), "0"), 10, 63); err != nil {
		return q, errors.New("the parameter before must be a record's number")
	}
	q.Since, q.Until, err = audit.Period(form.Get("since"), form.Get("until"))
	return q, err
}
