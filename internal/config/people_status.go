package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Headings and values are compared after fold.
var (
	statusHeadings = []string{"status", "statusreadonly", "userstatus", "accountstatus", "employeestatus", "employmentstatus"}
	// A locked account or an old password is no reason to lose a role: anyone can lock
	// an account by guessing. Slack's export gives the kind of member as the status.
	activeStatuses = []string{
		"active", "enabled", "provisioned", "pendinguseraction", "recovery", "passwordreset", "passwordexpired", "lockedout",
		"member", "fullmember", "admin", "owner", "primaryowner", "workspaceadmin", "workspaceowner", "workspaceprimaryowner",
		"orgadmin", "orgowner", "orgprimaryowner", "guest", "singlechannelguest", "multichannelguest",
	}
	inactiveStatuses = []string{
		"suspended", "deprovisioned", "deactivated", "disabled", "inactive", "archived", "deleted", "blocked",
		"terminated", "offboarded", "left", "former", "staged", "bot",
	}

	// These columns hold yes or no.
	activeHeadings   = []string{"accountenabled", "enabled", "active", "isactive"}
	inactiveHeadings = []string{"suspended", "archived", "deactivated", "disabled", "deleted", "blockcredential", "isbot"}
	// A spreadsheet saves true and false in its own language.
	yesWords = []string{"true", "yes", "y", "1", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
	noWords  = []string{"false", "no", "n", "0", "falsch", "faux", "falso", "onwaar"}
)

// readStatuses marks the people whom any column shows as not active. An empty cell says nothing.
func (l *loader) readStatuses(h header, rows []tableRow, people []*exportedPerson) {
	for column, heading := range h.headings {
		var active, inactive []string
		isStatus := slices.Contains(statusHeadings, heading)
		switch {
		case isStatus:
			active, inactive = activeStatuses, inactiveStatuses
		case slices.Contains(activeHeadings, heading):
			active, inactive = yesWords, noWords
		case slices.Contains(inactiveHeadings, heading):
			active, inactive = noWords, yesWords
		default:
			continue
		}
		var unknown []string
		for i, row := range rows {
			switch value := fold(row.cell(column)); {
			case row.broken != "", value == "", slices.Contains(active, value):
			case slices.Contains(inactive, value), isStatus && slices.Contains(inactive, firstWord(row.cell(column))):
				people[i].inactive = fmt.Sprintf("its %s is %.40q", heading, row.cell(column))
			case !isStatus:
				people[i].addProblem(fmt.Sprintf("%.40q under %s is neither true nor false", row.cell(column), heading))
			case len(unknown) < maxRowWarnings && !slices.Contains(unknown, value):
				// A column of this name may be about something else, such as part-time work.
				unknown = append(unknown, value)
				l.warn(row.place, "the status %.40q is not known, so people who have it count as active; if they are not, remove their rows", row.cell(column))
			}
		}
	}
}

// firstWord finds the status in a cell such as "Suspended (by admin)".
func firstWord(text string) string {
	if end := strings.IndexFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		text = text[:end]
	}
	return fold(text)
}
