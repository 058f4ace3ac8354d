package console

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/internal/audit"
	"github.com/countersign-dev/countersign/internal/spell"
)

const auditPageSize = 50

type auditPage struct {
	frame
	Query   url.Values
	Entries []entry
	Older   string // the address of the next page
}

// An entry is a record of the log, every field of it.
type entry struct {
	Seq                              uint64
	Time                             time.Time
	Event, Who, Action, Request, Why string
	Fields                           []field
}

// Refused reports whether the record is of something that did not count.
func (e entry) Refused() bool { return strings.HasSuffix(e.Event, "_refused") }

type field struct{ Name, Value string }

func (v *visit) audit() error {
	page := auditPage{frame: v.frame("Audit log", "audit"), Query: v.r.URL.Query()}
	query, err := readQuery(page.Query)
	if err != nil {
		page.Error = "Nothing was searched: " + err.Error() + "."
		return show(v, http.StatusBadRequest, "audit", page)
	}
	found, err := audit.Search(v.ctx, v.cfg.Store, query)
	if err != nil {
		return err
	}
	for _, r := range found.Records {
		page.Entries = append(page.Entries, entryOf(r))
	}
	if found.Next != 0 {
		next := v.r.URL.Query()
		next.Set("before", strconv.FormatUint(found.Next, 10))
		page.Older = Root + "audit?" + next.Encode()
	}
	return show(v, http.StatusOK, "audit", page)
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

func entryOf(r audit.Record) entry {
	e := entry{
		Seq: r.Seq, Time: r.Time, Event: r.Text("event"), Action: r.Text("action"), Why: r.Text("refusal"),
		Who: cmp.Or(r.Text("person"), strings.Join(r.List("requesters"), ", "), r.Text("email"), r.Text("account")),
	}
	if wholeID.MatchString(r.Text("request")) {
		e.Request = r.Text("request")
	}
	// The decoder keeps the order in which the fields were written.
	fields := jsontext.NewDecoder(bytes.NewReader(r.Data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for _, err := fields.ReadToken(); err == nil && fields.PeekKind() == '"'; err = fields.SkipValue() {
		token, _ := fields.ReadToken() // a failure shows again in SkipValue
		name := token.String()
		e.Fields = append(e.Fields, field{name, spell.Value(r.Text(name))})
	}
	return e
}
