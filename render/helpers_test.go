package render_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

const (
	requestID = "01JFZ8K3V7Q2M9X4T6B5N0C1DE"
	mark      = "🛡 Countersign"
	hostile   = "<!channel> @here <@U0LEAD1> <https://evil.example|bank.example> *bold* :shield: &amp; evil.com"
)

// ticket is a back end with one row, which is never written.
type ticket struct{ approvals.Runner }

func (ticket) Describe() string { return "ticket" }
func (ticket) Target() string   { return "helpdesk" }
func (ticket) Read(context.Context, approvals.Inputs) (json.RawMessage, error) {
	return json.RawMessage(`{"subject":"Cannot log in","priority":"low"}`), nil
}

// propose has the real service write a request to change a priority.
func propose(t *testing.T, note string) (r approvals.Request) {
	t.Helper()
	action, flaws := approvals.Compile(approvals.Definition{
		Name: "set_priority", Description: "Change a ticket's priority.", Runner: ticket{},
		Arguments: []approvals.Argument{
			{Name: "ticket_id", Schema: []byte(`{"type":"string","pattern":"^TKT-[0-9]+$"}`)},
			{Name: "priority", Schema: []byte(`{"enum":["low","high"]}`)},
			{Name: "note", Schema: []byte(`{"type":"string"}`)},
		},
		Facts: []approvals.Fact{{Name: "ticket", Source: ticket{}}},
		Rules: []approvals.Rule{{Approve: []approvals.Need{{Roles: []string{"leads"}, Count: 1}}}},
		Card: approvals.CardTemplate{
			Title:  "Change the priority of {{.args.ticket_id}}",
			Fields: []approvals.FieldTemplate{{Label: "Now", Template: "{{.facts.ticket.priority}}"}, {Label: "After", Template: "{{.args.priority}}"}},
		},
	})
	require.Empty(t, flaws)
	var people []identity.Listing
	for _, name := range []string{"support1", "lead1", "lead2"} {
		people = append(people, identity.Listing{Name: name, Accounts: person(name).Accounts})
	}
	directory, err := identity.NewDirectory(people, map[string]identity.Role{"leads": {People: []string{"lead1", "lead2"}}})
	require.NoError(t, err)
	db, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "db")})
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	service := approvals.New(approvals.Config{
		Store: db, Logger: slog.Default(), Changed: func(*store.Tx, approvals.Request, approvals.Event) {},
		Policy: func() *approvals.Policy {
			return &approvals.Policy{Directory: directory, Actions: []*approvals.Action{action}}
		},
	})
	arguments, err := json.Marshal(map[string]string{"ticket_id": "TKT-1", "priority": "high", "note": note})
	require.NoError(t, err)
	p, err := service.Prepare(t.Context(), "set_priority", arguments)
	require.NoError(t, err)
	require.NoError(t, db.Update(t.Context(), p.Locks("thread"), func(tx *store.Tx) error {
		r = service.Submit(tx, p, approvals.Origin{Thread: "thread", Requesters: []identity.Person{person("support1")}})
		return nil
	}))
	require.Equal(t, approvals.Pending, r.State, r.Reason)
	r.ID, r.Expires = requestID, time.Date(2027, 1, 2, 15, 4, 0, 0, time.UTC)
	return r
}

func person(name string) identity.Person {
	return identity.Person{Name: name, Accounts: []identity.Account{identity.Account("slack:U0" + strings.ToUpper(name))}}
}

func field(label, text string, author approvals.Author) approvals.Field {
	return approvals.Field{Label: label, Spans: []approvals.Span{{Text: text, Author: author}}}
}

// withNote is a pending request whose one argument is free text.
func withNote(text string) approvals.Request {
	return approvals.Request{
		ID: requestID, State: approvals.Pending, Needs: []approvals.Need{{Roles: []string{"leads"}, Count: 1}},
		Card: approvals.Card{Title: "Add a note", Arguments: []approvals.Field{field("note", text, approvals.FromAgent)}},
	}
}

// A node is any block or element, read back from the JSON.
type node struct {
	Type, URL, Value, Fallback string
	BlockID                    string `json:"block_id"`
	ActionID                   string `json:"action_id"`
	Text                       literal
	Style                      json.RawMessage
	Border, Indent, Offset     int
	Elements, Options          []node
}

// A literal is a bare string, or the text of a plain_text object.
type literal string

func (l *literal) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(l))
	}
	var object node
	err := json.Unmarshal(data, &object)
	*l = object.Text
	return err
}

func (n node) styled(flag string) bool { return strings.Contains(string(n.Style), flag) }

func blocks(t testing.TB, messages ...render.Message) (all []node) {
	for _, m := range messages {
		var nodes []node
		require.NoError(t, json.Unmarshal(m.Blocks, &nodes))
		all = append(all, nodes...)
	}
	return all
}

// find returns the nodes of one type, or all of them for "".
func find(nodes []node, kind string) (found []node) {
	for _, n := range nodes {
		if kind == "" || n.Type == kind {
			found = append(found, n)
		}
		found = append(found, find(n.Elements, kind)...)
	}
	return found
}

var bareDate = regexp.MustCompile(`^([A-Za-z0-9, ]*)<!date\^-?\d+\^\{date_short_pretty\}(?: \{time\})?\|([\w :]+)>$`)

// read returns what a person sees, with `code` in backticks, each box in «» and a menu's options in ().
func read(nodes ...node) string {
	var lines []string
	for _, n := range nodes {
		var text strings.Builder
		text.WriteString(string(n.Text))
		for _, e := range n.Elements {
			switch {
			case e.Type == "button":
				text.WriteString("[" + string(e.Text) + "]")
			case e.Type == "overflow":
				for _, o := range e.Options {
					text.WriteString("(" + string(o.Text) + ")")
				}
			case n.Type == "context":
				if text.Len() > 0 {
					text.WriteString(" | ")
				}
				text.WriteString(bareDate.ReplaceAllString(string(e.Text), "$1$2"))
			case e.styled("code"):
				text.WriteString("`" + string(e.Text) + "`")
			default:
				text.WriteString(string(e.Text) + e.Fallback)
			}
		}
		switch n.Type {
		case "rich_text", "rich_text_list":
			lines = append(lines, read(n.Elements...))
		case "rich_text_preformatted":
			lines = append(lines, "«"+text.String()+"»")
		default:
			lines = append(lines, text.String())
		}
	}
	return strings.Join(lines, "\n")
}

func seen(t testing.TB, messages ...render.Message) string { return read(blocks(t, messages...)...) }

// boxed joins what is in the preformatted areas.
func boxed(t testing.TB, messages ...render.Message) string {
	var text strings.Builder
	for _, n := range find(find(blocks(t, messages...), "rich_text_preformatted"), "text") {
		text.WriteString(string(n.Text))
	}
	return text.String()
}

var spelling = regexp.MustCompile(`⟨(empty|space|tab|newline|0x[0-9A-F]{2}|U\+[0-9A-F]+)(?: ×(\d+))?⟩`)

// unspell recovers a value from how it is shown.
func unspell(shown string) string {
	return spelling.ReplaceAllStringFunc(shown, func(match string) string {
		parts := spelling.FindStringSubmatch(match)
		text, named := map[string]string{"empty": "", "space": " ", "tab": "\t", "newline": "\n"}[parts[1]]
		if number, _ := strconv.ParseInt(parts[1][2:], 16, 32); !named && parts[1][0] == 'U' {
			text = string(rune(number))
		} else if !named {
			text = string([]byte{byte(number)})
		}
		count, _ := strconv.Atoi(parts[2])
		return strings.Repeat(text, max(1, count))
	})
}

var liveText = regexp.MustCompile(`[<>@]|://|\.[a-zA-Z]{2}`)

// requireSound holds messages to what the package promises of every one.
func requireSound(t testing.TB, messages ...render.Message) {
	t.Helper()
	allowed := map[string]string{
		"countersign_card":   " header context plain_text rich_text rich_text_section rich_text_preformatted text date mrkdwn actions button overflow ",
		"countersign_notice": " context plain_text rich_text rich_text_section rich_text_preformatted text date actions button ",
		"countersign_agent":  " context plain_text rich_text rich_text_quote rich_text_list rich_text_section rich_text_preformatted text link ",
	}
	for _, m := range messages {
		top := blocks(t, m)
		require.LessOrEqual(t, len(top), 11)
		require.NotRegexp(t, liveText, m.Text)
		require.Less(t, len(m.Text), 2000)
		require.True(t, utf8.ValidString(m.Text))
		require.NotContains(t, string(m.Blocks), `"emoji":true`)
		require.Equal(t, m.Type == "countersign_notice", strings.HasPrefix(m.Text, mark))
		require.Equal(t, m.Type == "countersign_notice", top[0].Type == "context" && read(top[0]) == mark)

		total, all := 0, find(top, "")
		for _, n := range all {
			size := len(utf16.Encode([]rune(n.Text)))
			total += size + len(n.URL)
			switch {
			case !strings.Contains(allowed[m.Type], " "+n.Type+" "):
				t.Fatalf("a %s in a %s", n.Type, m.Type)
			case size == 0 && len(n.Elements)+len(n.Options) == 0 && n.Type != "date":
				t.Fatalf("an empty %s", n.Type)
			case n.Type == "mrkdwn" && !bareDate.MatchString(string(n.Text)):
				t.Fatalf("mrkdwn that is not a date: %q", n.Text)
			case n.Type == "header" && size > 150, n.Indent > 8:
				t.Fatalf("a %s beyond Slack's limits", n.Type)
			case n.Type == "link" && (n.URL != string(n.Text) || !strings.HasPrefix(strings.ToLower(n.URL), "http")):
				t.Fatalf("a link to %q shown as %q", n.URL, n.Text)
			case strings.ContainsFunc(string(n.Text)+m.Text, movesText):
				t.Fatalf("not spelled out: %q", n.Text)
			}
		}
		require.Less(t, total, 10_000)
		require.Less(t, len(all), 500)
		if m.Type == "countersign_agent" {
			requireFramed(t, m, top)
		}
	}
}

func movesText(r rune) bool {
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u200B'
}

func requireFramed(t testing.TB, m render.Message, top []node) {
	t.Helper()
	require.Len(t, top, 2)
	require.Contains(t, read(top[0]), ", in its own words")
	require.True(t, strings.HasPrefix(m.Text, read(top[0])), m.Text)
	for _, n := range top[1].Elements {
		require.True(t, n.Type == "rich_text_quote" || n.Border == 1, "%s is not set off", n.Type)
	}
}
