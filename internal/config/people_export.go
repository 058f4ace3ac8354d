package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/moreslices"
)

// Nobody corrects a directory's export by hand, so one odd row must not refuse it: the old
// file would stay in force, with the rights of people who have left. Such a row is left
// out. Its name, address and accounts still count as taken, so none passes to another row.

// maxRowWarnings keeps a large directory from flooding the log.
const maxRowWarnings = 20

// profileNameHeadings hold text that people often choose for themselves.
var profileNameHeadings = []string{"fullname", "displayname", "realname"}

// An exportedPerson is what one row says.
type exportedPerson struct {
	place
	Person
	// names are what a role could mean this row by. A broken row may have several.
	names []string
	// A row with either of these is left out.
	problem, inactive string
}

func (p *exportedPerson) addProblem(problem string) { p.problem = cmp.Or(p.problem, problem) }

// ids are the address, if there is one, and then the accounts.
func (p *exportedPerson) ids() []string {
	return slices.DeleteFunc(slices.Concat([]string{p.Email}, p.Accounts), func(id string) bool { return id == "" })
}

func readExportedPerson(h header, row tableRow) *exportedPerson {
	p := &exportedPerson{place: row.place, problem: row.broken}
	if heading := h.differingColumns(row); heading != "" {
		p.addProblem(fmt.Sprintf("two columns are named %s; keep one", heading))
	}
	// Each extra cell may have moved the others one place to the right.
	for shift := 0; shift == 0 || row.broken != "" && shift <= len(row.cells)-len(h.headings); shift++ {
		if h.name >= 0 {
			p.names = append(p.names, nameKey(row.cell(h.name+shift)))
		}
	}
	var err error
	if p.Email, err = parseEmail(row.cell(h.email)); err != nil {
		p.addProblem(err.Error())
	}
	for _, account := range strings.FieldsFunc(row.cell(h.slack), separatesAccounts) {
		if err := checkAccount(account); err != nil {
			p.addProblem(err.Error())
		} else {
			p.Accounts = moreslices.AppendNew(p.Accounts, account)
		}
	}
	p.Name = normalizeName(row.cell(h.name))
	if h.email >= 0 && strings.Contains(p.Name, "@") && slices.Contains(profileNameHeadings, h.headings[h.name]) {
		p.Name, p.names = "", nil // or a role that gives someone else's address would find this person
	}
	if p.Name == "" || strings.EqualFold(p.Name, p.Email) {
		p.Name = p.Email
	}
	if p.Name == "" {
		p.addProblem(needsName)
	} else if len(p.ids()) == 0 {
		p.addProblem(fmt.Sprintf(needsAccount, p.Name))
	}
	return p
}

// addExportedPeople adds those who are active and can be told from everyone else.
func (l *loader) addExportedPeople(h header, people []*exportedPerson) {
	people = checkSharedIDs(people)
	uses := map[string]int{} // how many rows a role could mean by each key
	for _, p := range people {
		for _, key := range p.keys() {
			uses[key]++
		}
	}
	var notes, problems Problems
	inactive := 0
	for _, p := range people {
		unusable := p.unusableName(uses)
		if err := checkPersonName(p.Email); err != nil && (unusable != "" || p.Name == p.Email) {
			p.addProblem(err.Error()) // the address cannot be the name either
		}
		if reason := cmp.Or(p.inactive, p.problem); reason != "" {
			for _, key := range p.keys() {
				l.directory.explain(key, fmt.Sprintf("line %d of %s is left out: %s", p.line, p.file, reason))
			}
			if p.inactive != "" {
				inactive++
			} else {
				problems = append(problems, p.place.problem("%s", reason))
				notes = append(notes, p.place.problem("this row is left out: %s", reason))
			}
			continue
		}
		if unusable != "" {
			l.directory.explain(nameKey(p.Name), unusable+"; name the person by e-mail address")
			p.Name = p.ids()[0]
			notes = append(notes, p.place.problem("this person is called %s here: %s", p.Name, unusable))
		}
		l.directory.addChecked(p.line, p.Person)
	}
	if len(l.directory.people) == 0 && len(problems) > 0 && inactive == 0 { // the file is wrong, and not just a row
		l.problems = append(l.problems, problems[:min(len(problems), maxRowWarnings)]...)
		return
	}
	if len(notes) > maxRowWarnings {
		notes[maxRowWarnings] = place{h.file, notes[maxRowWarnings].Line}.problem("more rows, from here on, that are left out or cannot use their name: %d", len(notes)-maxRowWarnings)
		notes = notes[:maxRowWarnings+1]
	}
	l.cfg.Warnings = append(l.cfg.Warnings, notes...)
	if inactive > 0 {
		l.warn(h.place, "rows that are left out because they are not active people: %d", inactive)
	}
}

// checkSharedIDs drops a row that only repeats another. Any other rows that share an address
// or an account all get a problem: they could be two people, or one with two votes.
func checkSharedIDs(people []*exportedPerson) (distinct []*exportedPerson) {
	first := map[string]*exportedPerson{}
	for _, p := range people {
		ids := p.ids()
		if len(ids) > 0 && first[ids[0]] != nil && p.repeats(first[ids[0]]) {
			continue
		}
		for _, id := range ids {
			if other := first[id]; other == nil {
				first[id] = p
			} else {
				const shared = "%.120s is also on line %d; list each person once, with all their accounts"
				p.addProblem(fmt.Sprintf(shared, id, other.line))
				other.addProblem(fmt.Sprintf(shared, id, p.line))
			}
		}
		distinct = append(distinct, p)
	}
	return distinct
}

func (p *exportedPerson) repeats(other *exportedPerson) bool {
	return p.Name == other.Name && slices.Equal(p.ids(), other.ids()) && p.problem == other.problem && p.inactive == other.inactive
}

// keys are all the texts that could name this row, each once.
func (p *exportedPerson) keys() (keys []string) {
	for _, text := range slices.Concat(p.names, p.ids()) {
		keys = moreslices.AppendNew(keys, strings.ToLower(text))
	}
	return keys
}

// unusableName says why p must go by an address or an account, or returns "".
func (p *exportedPerson) unusableName(uses map[string]int) string {
	if p.Name == p.Email {
		return ""
	}
	if err := checkPersonName(p.Name); err != nil {
		return err.Error()
	}
	if uses[nameKey(p.Name)] > 1 {
		return fmt.Sprintf("%q could mean more than one row", p.Name)
	}
	return ""
}
