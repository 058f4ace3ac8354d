package console

import (
	"bytes"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// An entry is a record of the log: first in words, then every field of it.
type entry struct {
	audit.Statement
	Seq    uint64
	Time   time.Time
	Reason string
	// SignsInAs is the address behind an actor whom the record knows only as a sign-in.
	SignsInAs string

	Request    string
	Requesters []string
	// Title is empty once the request is no longer stored.
	Title  string
	Fields []field
}

type field struct{ Name, Value string }

func (v *visit) entriesOf(tx *store.Tx, records []audit.Record) (entries []entry) {
	titles := map[string]string{}
	for _, r := range records {
		e := entry{Statement: r.Statement(), Seq: r.Seq, Time: r.Time, Reason: r.Text("reason"), Requesters: r.List("requesters"), Fields: fieldsOf(r)}
		if account := r.Text("account"); account != "" && r.Text("person") == "" && r.Text("email") == "" {
			if login, found := v.Directory.Login(tx, account); found && string(login.Account) == account {
				e.SignsInAs = login.Email
			}
		}
		if id := r.Text("request"); wholeID.MatchString(id) {
			if _, read := titles[id]; !read {
				titles[id] = storedTitle(tx, id)
			}
			e.Request, e.Title = id, titles[id]
		}
		entries = append(entries, e)
	}
	return entries
}

func storedTitle(tx *store.Tx, id string) string {
	if r, found := approvals.Get(tx, id); found {
		return render.ViewOf(r).Title
	}
	return ""
}

// fieldsOf keeps the order in which the fields were written.
func fieldsOf(r audit.Record) (all []field) {
	fields := jsontext.NewDecoder(bytes.NewReader(r.Data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for _, err := fields.ReadToken(); err == nil && fields.PeekKind() == '"'; err = fields.SkipValue() {
		token, _ := fields.ReadToken() // a failure shows again in SkipValue
		name := token.String()
		all = append(all, field{name, spell.Value(r.Text(name))})
	}
	return all
}
