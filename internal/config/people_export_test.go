package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

// loadExport loads a table, with a role that names members.
func loadExport(t *testing.T, text, members string) *config.Config {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, "people.csv", text)
	cfg := load(t, dir, strings.Replace(withPeople("people.csv"), "kim@example.com", members, 1), env())
	_, err := cfg.Directory()
	require.NoError(t, err)
	return cfg
}

func TestDirectoryExportsLoadWithoutThePeopleWhoLeft(t *testing.T) {
	for source, c := range map[string]struct {
		text string
		kim  config.Person
	}{
		"Okta": {"User Id,Status,Username,First name,Last name,Primary email\n" +
			"00u1a2b3c4,LOCKED_OUT,klee@corp.example.com,Kim,Lee,kim@example.com\n00u5d6e7f8,DEPROVISIONED,gone@example.com,Al,Gone,gone@example.com\n",
			config.Person{Name: "klee@corp.example.com", Email: "kim@example.com"}},
		"Okta's API": {"id,status,profile.login,profile.email\n00u1,ACTIVE,kim,kim@example.com\n00u2,SUSPENDED,gone,gone@example.com\n",
			config.Person{Name: "kim@example.com", Email: "kim@example.com"}},
		"Entra ID": {"\ufeffuserPrincipalName,displayName,surname,mail,givenName,id,userType,accountEnabled\r\n" +
			"kim@corp.example.com,\"Lee, Kim\",Lee,Kim@example.com,Kim,1f,Member,True\r\ngone@corp.example.com,Al Gone,Gone,gone@example.com,Al,2e,Member,False\r\n",
			config.Person{Name: "Lee, Kim", Email: "kim@example.com"}},
		"Entra ID through a German spreadsheet": {"displayName;mail;accountEnabled\nKim;kim@example.com;WAHR\nAl;gone@example.com;FALSCH\n",
			config.Person{Name: "Kim", Email: "kim@example.com"}},
		"Google Workspace": {"First Name [Required],Last Name [Required],Email Address [Required],Status [READ ONLY],Recovery Email,Manager Email\n" +
			"Kim,Lee,kim@example.com,Active,kim@home.example,gone@example.com\nAl,Gone,gone@example.com,Suspended,,\n",
			config.Person{Name: "kim@example.com", Email: "kim@example.com"}},
		"Google's API": {"primaryEmail,suspended,archived\nkim@example.com,False,False\ngone@example.com,False,True\n",
			config.Person{Name: "kim@example.com", Email: "kim@example.com"}},
		"Slack": {"username,email,status,billing-active,has-2fa,has-sso,userid,fullname,displayname,expiration-timestamp\n" +
			"kim,kim@example.com,Primary Owner,0,1,0,U0KIM,\"Kim Lee\",kim,\nal,gone@example.com,Deactivated,0,0,0,U0AL,Al,al,\nbeep,,Bot,0,0,0,U0BEEP,Beep,,\n",
			config.Person{Name: "kim", Accounts: []string{"U0KIM"}, Email: "kim@example.com"}},
	} {
		t.Run(source, func(t *testing.T) {
			cfg := loadExport(t, c.text, "kim@example.com, gone@example.com")
			assert.Equal(t, []config.Person{c.kim}, cfg.People)
			assert.Equal(t, []string{c.kim.Name}, cfg.Roles["all"].People)
			require.Len(t, cfg.Warnings, 1)
			assert.ErrorContains(t, cfg.Warnings, "not active people")
			assert.Regexp(t, `"gone@example.com" is not in people; line 3 of .*people.csv is left out: its `, cfg.Strays.Error())
		})
	}
}

func TestAnOddRowIsLeftOutAndTheRestLoads(t *testing.T) {
	for row, want := range map[string]string{
		"Ada,ursula,ada@example.com":                     "not a Slack account ID",
		"Ada,,a@example.com; b@example.com":              "not one e-mail address",
		"Ada,,":                                          "needs a slack account ID or an email",
		",U0ADA,":                                        "needs a name or an email",
		"Ada,U0ADA,U0ADA2,ada@example.com":               "more cells",
		`Ada "A" L,U0ADA,ada@example.com`:                "quote",
		`Ada 5'9",U0ADA,ada@example.com`:                 "quote",
		`"Ada "A" L",U0ADA,ada@example.com`:              "quote",
		",," + strings.Repeat("a", 100) + "@example.com": "too long",
	} {
		cfg := loadExport(t, table+row+"\nBo,U0BO,\n", "Bo, Ada, ada@example.com")
		assert.Len(t, cfg.People, 3, row)
		assert.Equal(t, []string{"Bo"}, cfg.Roles["all"].People, row)
		require.Len(t, cfg.Warnings, 1, row)
		assert.Regexp(t, "people.csv:4: this row is left out: .*"+want, cfg.Warnings.Error())
	}
}

func TestANameThatTwoRowsHaveGivesNobodyARole(t *testing.T) {
	const kim = "Kim Lee,U0KIM,kim@example.com,Active\n"
	for _, other := range []string{
		"Kim Lee,U0KIM2,kim2@example.com,Active\n",
		"KIM  LEE,U0KIM2,,Active\n",
		"Kim Lee,U0KIM2,kim2@example.com,Suspended\n",
		"Kim Lee,kim2,kim2@example.com,Active\n",
		"Kim Lee\u200b,U0KIM2,kim2@example.com,Active\n",
		"Dr,Kim Lee,U0KIM2,kim2@example.com,Active\n",
		"Kim Lee,U0KIM2,kim\"2@example.com,Active\n",
	} {
		for _, rows := range []string{kim + other, other + kim} {
			cfg := loadExport(t, "name,slack,email,status\n"+rows, "Kim Lee")
			assert.Empty(t, cfg.Roles["all"].People, rows)
			assert.Regexp(t, "name the person by e-mail address|is left out", cfg.Strays.Error())
			assert.Contains(t, cfg.People, config.Person{Name: "kim@example.com", Accounts: []string{"U0KIM"}, Email: "kim@example.com"})
		}
	}
	cfg := loadExport(t, "name,email\nKim Lee,kim@example.com\nKim Lee,kim2@example.com\n", "kim2@example.com")
	assert.Equal(t, []string{"kim2@example.com"}, cfg.Roles["all"].People)
	assert.Len(t, cfg.People, 2)
}

func TestRowsThatShareAnAccountOrAnAddressAreAllLeftOut(t *testing.T) {
	for _, other := range []string{"Eve,U0KIM,eve@example.com,", "Eve,U0EVE,KIM@example.com,", "Kim,U0KIM,kim@example.com,Suspended", "Eve,eve,kim@example.com,"} {
		cfg := loadExport(t, "name,slack,email,status\nKim,U0KIM,kim@example.com,\nBo,U0BO,,\n"+other, "Bo, Kim, Eve, kim@example.com")
		assert.Equal(t, []config.Person{{Name: "Bo", Accounts: []string{"U0BO"}}}, cfg.People, other)
		assert.ErrorContains(t, cfg.Warnings, "is also on line 4")
	}
	cfg := loadExport(t, "name,email,group\nKim,kim@example.com,Sales\nKim,kim@example.com,Legal\n", "Kim")
	assert.Equal(t, []string{"Kim"}, cfg.Roles["all"].People, "a row that only repeats another is the same person")
	assert.Empty(t, cfg.Warnings)
}

func TestAnOddNameCannotPassForSomeoneElse(t *testing.T) {
	for _, name := range []string{"kim@example.com", "left@example.com", "group:S0123", "oidc:admins", "Kim\u202e", "Eve 👩\u200d💻", "u0kim"} {
		cfg := loadExport(t, "display name,slack,email\n"+name+",U0EVE,eve@example.com\nLee,U0KIM,kim@example.com\n", "kim@example.com, left@example.com")
		assert.Equal(t, "eve@example.com", cfg.People[0].Name)
		assert.Equal(t, []string{"Lee"}, cfg.Roles["all"].People, name)
	}
}

func TestARowWithNoAddressCannotTakeOneAsItsName(t *testing.T) {
	cfg := loadExport(t, "display name,slack,email\nboss@example.com,U0EVE,\nLee,U0KIM,kim@example.com\n", "kim@example.com, boss@example.com")
	assert.Equal(t, []string{"Lee"}, cfg.Roles["all"].People)
	assert.ErrorContains(t, cfg.Warnings, ":2: this row is left out")
}

func TestAStatusMayGiveItsReason(t *testing.T) {
	for status, active := range map[string]bool{
		"Suspended (by admin)": false, "Terminated - voluntary": false, "DISABLED_BY_ADMIN": false, "Left 2026-01-31": false,
		"Active (was suspended)": true, "Both sites": true,
	} {
		cfg := loadExport(t, "email,status\nkim@example.com,Active\nal@example.com,"+status+"\n", "al@example.com")
		assert.Equal(t, active, len(cfg.Roles["all"].People) == 1, status)
	}
}

func TestOddColumns(t *testing.T) {
	cfg := loadExport(t, "email,Email,notes,notes\nkim@example.com,KIM@example.com,a,b\nbo@example.com,boss@example.com,,\n", "kim@example.com")
	assert.Len(t, cfg.People, 1)
	assert.ErrorContains(t, cfg.Warnings, ":3: this row is left out: two columns are named email")

	cfg = loadExport(t, "user id,email\nWSMITH,will@example.com\nKLEE,kim@example.com\nAGONE,al@example.com\n", "kim@example.com")
	assert.Empty(t, cfg.People[0].Accounts, "another system's ID is no Slack account, whatever it looks like")
	assert.ErrorContains(t, cfg.Warnings, `the column "userid" is ignored`)

	cfg = loadExport(t, "email,status,enabled\nkim@example.com,Part-time,\nbo@example.com,Part-time,yes\nal@example.com,,maybe\n", "kim@example.com")
	assert.Len(t, cfg.People, 2)
	assert.Len(t, cfg.Warnings, 2)
	assert.ErrorContains(t, cfg.Warnings, `:2: the status "Part-time" is not known`)
	assert.ErrorContains(t, cfg.Warnings, `:4: this row is left out: "maybe" under enabled is neither true nor false`)
}

func TestManyOddRowsGiveFewWarnings(t *testing.T) {
	var text strings.Builder
	for i := range 500 {
		fmt.Fprintf(&text, "Room %d,,\n", i)
	}
	cfg := loadExport(t, table+text.String(), "Kim")
	require.Len(t, cfg.Warnings, 21)
	assert.Contains(t, cfg.Warnings[20].Message, ": 480")
}

// Whatever one line holds, the others load or the quotes are to blame, and the line gains no role.
func FuzzPeopleRow(f *testing.F) {
	for _, row := range []string{"Kim,U0EVE,", "kim@example.com,U0EVE,", "U0JOSE,U0EVE,", "Eve,U0EVE,\"\"\"a:b\"\"@example.com\"", "Eve,,\"\"\"a,b\"\"@example.com\"", "```", "\"", "K\u0130M,U0EVE,"} {
		f.Add(row)
	}
	dir := f.TempDir()
	path := filepath.Join(dir, "countersign.yaml")
	require.NoError(f, os.WriteFile(path, []byte(strings.Replace(withPeople("people.csv"), "kim@example.com", "Kim, kim@example.com", 1)), 0o600))
	f.Fuzz(func(t *testing.T, row string) {
		write(t, dir, "people.csv", table+"Bo,U0BO,\nCy,U0CY,\n"+strings.NewReplacer("\n", "", "\r", "", "\x00", "", "U0BO", "").Replace(row)+"\n")
		cfg, err := config.Load(path, env())
		if err != nil {
			require.ErrorContains(t, err, "a quote is out of place")
			return
		}
		_, err = cfg.Directory()
		require.NoError(t, err)
		for _, p := range cfg.People {
			if len(cfg.Roles["all"].People) > 0 && cfg.Roles["all"].People[0] == p.Name {
				assert.Equal(t, config.Person{Name: p.Name, Email: "kim@example.com"}, p)
			}
		}
	})
}

func TestFindPersonTakesANameOrAnAddress(t *testing.T) {
	cfg := loadExport(t, table+"Bo,U0BO,\n", "Kim")
	for text, want := range map[string]string{"Kim": "Kim", "KIM@example.com": "Kim", "josé o’neil": "José O'Neil", "": "", "bo@example.com": ""} {
		name, _ := cfg.FindPerson(text)
		assert.Equal(t, want, name, text)
	}
}
