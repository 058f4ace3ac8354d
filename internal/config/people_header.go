package config

import (
	"slices"
	"strings"
)

// maxHeaderLine is how many lines of titles and notes an export may start with.
const maxHeaderLine = 30

// Headings are compared after fold. Where a table has several, the earliest here wins.
var (
	nameHeadings  = []string{"name", "person", "username", "login", "handle", "fullname", "employeename", "displayname", "realname"}
	emailHeadings = []string{
		"email", "emailaddress", "workemail", "workemailaddress", "primaryemail", "emailaddressrequired", "businessemail", "mail",
		"primarysmtpaddress", "userprincipalname", "primaryemailaddress", "profileemail", "useremail",
	}
	slackHeadings = []string{"slack", "slackid", "slackids", "slackuserid", "slackuserids", "slackmemberid", "slackaccount", "slackaccounts", "slackaccountid"}
	// idHeadings are Slack's in its own export, and another system's in others.
	idHeadings = []string{"memberid", "userid", "accountid", "account", "accounts"}
)

// A header is the row that names a table's columns. A missing column is at -1.
type header struct {
	place
	comma              rune
	headings           []string
	name, email, slack int
}

// findHeader picks the line and the separator that give the most known columns.
func findHeader(file string, lines []string) header {
	best := header{name: -1, email: -1, slack: -1}
	for i, line := range lines[:min(len(lines), maxHeaderLine)] {
		for _, comma := range ",;\t|" {
			row, err := newRowReader(line, comma).Read()
			if err != nil {
				continue
			}
			h := header{place: place{file, i + 1}, comma: comma, headings: foldCells(row)}
			h.name, h.email, h.slack = h.column(nameHeadings), h.column(emailHeadings), h.column(slices.Concat(slackHeadings, idHeadings))
			if h.score() > best.score() {
				best = h
			}
		}
	}
	return best
}

func (h header) score() int {
	if h.email < 0 && h.slack < 0 {
		return 0
	}
	return len(slices.DeleteFunc([]int{h.name, h.email, h.slack}, func(column int) bool { return column < 0 }))
}

func (h header) column(known []string) int {
	for _, heading := range known {
		if i := slices.Index(h.headings, heading); i >= 0 {
			return i
		}
	}
	return -1
}

func foldCells(row []string) []string {
	folded := make([]string, len(row))
	for i, text := range row {
		folded[i] = fold(text)
	}
	return folded
}

// chooseSlackColumn passes over a column such as Okta's User Id, in which most values
// are not Slack's. It warns of a column that it ignores and that may be Slack's.
func (l *loader) chooseSlackColumn(h header, rows []tableRow) int {
	if column := h.column(slackHeadings); column >= 0 {
		return column
	}
	var doubtful []string
	for _, heading := range idHeadings {
		column := slices.Index(h.headings, heading)
		if column < 0 {
			continue
		}
		filled, slack, similar := 0, 0, false
		for _, row := range rows {
			if ids := strings.FieldsFunc(row.cell(column), separatesAccounts); len(ids) > 0 {
				filled++
				if accountID.MatchString(ids[0]) || botID.MatchString(ids[0]) {
					slack++
				}
				similar = similar || accountID.MatchString(strings.ToUpper(ids[0]))
			}
		}
		if 2*slack >= filled || h.email < 0 {
			return column
		}
		if similar {
			doubtful = append(doubtful, heading)
		}
	}
	for _, heading := range h.headings {
		if slices.Contains(doubtful, heading) || strings.Contains(heading, "slack") || closest(heading, []string{"slack", "slackid"}) != "" {
			l.warn(h.place, "the column %.40q is ignored, so people are matched by e-mail; if it holds account IDs, rename it to slack", heading)
		}
	}
	return -1
}

// differingColumns returns a heading that is used and given twice, if its cells differ in row.
func (h header) differingColumns(row tableRow) string {
	for _, column := range []int{h.name, h.email, h.slack} {
		for other := column + 1; column >= 0 && other < len(h.headings); other++ {
			if h.headings[other] == h.headings[column] && !strings.EqualFold(row.cell(other), row.cell(column)) {
				return h.headings[column]
			}
		}
	}
	return ""
}
