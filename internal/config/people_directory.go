package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/countersign-dev/countersign/internal/moreslices"
)

var (
	accountID = regexp.MustCompile(`^[UW][A-Z0-9]{2,31}$`)
	botID     = regexp.MustCompile(`^B[A-Z0-9]{2,31}$`)
)

const (
	needsName    = "this person needs a name or an email"
	needsAccount = "%q needs a slack account ID or an email"
)

// A cell is a value from either kind of people file.
type cell struct {
	place
	text string
}

// A listing is one person, not yet checked.
type listing struct {
	name, email cell
	accounts    []cell
	service     bool
	reported    bool // a value is missing because it was wrong
}

// A directory collects people, and sees that nothing identifies two of them.
type directory struct {
	loader *loader
	people []Person
	// claims is keyed by account ID, or by name or address in lower case. Names and
	// addresses share a space because a role may use either.
	claims map[string]claim
	// reasons says, by nameKey, why a name or address in a table finds nobody.
	reasons map[string]string
	// partial means that the people could not be read, so no name can be checked.
	partial bool
}

type claim struct {
	person int // index into people
	line   int
}

func (d *directory) add(in listing) {
	email, err := parseEmail(in.email.text)
	if err != nil {
		d.loader.fail(in.email.place, "%v", err)
	}
	p := Person{Email: email, Service: in.service}
	p.Name = cmp.Or(normalizeName(in.name.text), p.Email)
	if strings.EqualFold(p.Name, p.Email) {
		p.Name = p.Email
	}
	for _, c := range in.accounts {
		for _, account := range strings.FieldsFunc(c.text, separatesAccounts) {
			if in.service && !botID.MatchString(account) {
				d.loader.fail(c.place, "%.40q is not a bot's ID, which starts with B; it is the bot_id of the bot's messages", account)
				in.reported = true
				continue
			}
			if err := checkAccount(account); err != nil && !in.service {
				d.loader.fail(c.place, "%v", err)
				in.reported = true
				continue
			}
			p.Accounts = moreslices.AppendNew(p.Accounts, account)
			d.claim(c.place, account, "account "+account, "an account belongs to one person")
		}
	}
	if p.Email != "" {
		d.claim(in.email.place, p.Email, "the address "+p.Email, "list each person once, with all their accounts")
	}
	if p.Name != p.Email {
		d.claim(in.name.place, strings.ToLower(p.Name), "the name "+p.Name, "list each person once, under a name of their own")
	}
	switch err := checkPersonName(p.Name); {
	case err != nil:
		d.loader.fail(in.name.place, "%v", err)
	case in.reported, in.email.text != "" && p.Email == "":
	case p.Name == "":
		d.loader.fail(in.name.place, needsName)
	case len(p.Accounts) == 0 && p.Email == "":
		d.loader.fail(in.name.place, needsAccount, p.Name)
	}
	d.people = append(d.people, p)
}

// addChecked adds a person who is known to share nothing with another.
func (d *directory) addChecked(line int, p Person) {
	for _, key := range []string{strings.ToLower(p.Name), p.Email} {
		if key != "" {
			d.claims[key] = claim{len(d.people), line}
		}
	}
	d.people = append(d.people, p)
}

// claim gives key to the person being added.
func (d *directory) claim(at place, key, what, advice string) {
	if first, taken := d.claims[key]; taken && first.person != len(d.people) {
		d.loader.fail(at, "%.120s is already used by %.100q on line %d; %s", what, d.people[first.person].Name, first.line, advice)
		return
	}
	d.claims[key] = claim{len(d.people), at.line}
}

func parseEmail(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	address, err := mail.ParseAddress(strings.TrimPrefix(strings.ToLower(text), "mailto:"))
	if err != nil || strings.ContainsFunc(address.Address, func(r rune) bool { return r == ' ' || !visible(r) }) {
		return "", fmt.Errorf("%.100q is not one e-mail address such as ada@example.com", text)
	}
	return address.Address, nil
}

func checkAccount(account string) error {
	if !accountID.MatchString(account) {
		return fmt.Errorf("%.40q is not a Slack account ID, which is in capitals and starts with U or W; use Copy member ID in the person's profile", account)
	}
	return nil
}

func checkPersonName(name string) error {
	switch err := checkPrintable(name); {
	case err != nil:
		return fmt.Errorf("%.40q: %w", name, err)
	case isGroup(name):
		return errors.New("a person's name cannot start with group:, which marks a user group")
	case isProviderGroup(name):
		return errors.New("a person's name cannot start with oidc:, which marks a group of the identity provider")
	}
	return nil
}

// explain keeps the first reason why key finds nobody.
func (d *directory) explain(key, reason string) { d.reasons[key] = cmp.Or(d.reasons[key], reason) }

// advise says what to do about a name that finds nobody.
func (d *directory) advise(text string) string {
	return cmp.Or(d.reasons[nameKey(text)], suggest(text, d.names()))
}

// find returns the name of the person with this name or e-mail address.
func (d *directory) find(text string) (name string, ok bool) {
	c, ok := d.claims[strings.ToLower(normalizeName(text))]
	if !ok {
		return "", false
	}
	return d.people[c.person].Name, true
}

func (d *directory) names() []string {
	names := make([]string, len(d.people))
	for i, p := range d.people {
		names[i] = p.Name
	}
	return names
}

func (d *directory) services() (names []string) {
	for _, p := range d.people {
		if p.Service {
			names = append(names, p.Name)
		}
	}
	return names
}

var typography = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`, "‐", "-", "‑", "-", "–", "-", "—", "-")

// normalizeName removes the differences that two programs' spellings of a name can have.
func normalizeName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return unicode.Is(unicode.Zs, r) })
	return norm.NFC.String(typography.Replace(strings.Join(words, " ")))
}

// nameKey is the same for names that a reader could not tell apart.
func nameKey(name string) string {
	return strings.ToLower(normalizeName(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !visible(r):
			return -1
		}
		return r
	}, name)))
}

func separatesAccounts(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|/", r) }
