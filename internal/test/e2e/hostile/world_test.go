package hostile

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// The command line can still set these, as in -rapid.seed 0 -rapid.checks 200.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "8", "rapid.nofailfile": "true", "rapid.shrinktime": "1s"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// The readers of salaries are support1 and lead1. lead2 decides too, and is an admin, but no reader.
const (
	readersOnly = "G0READERS"
	mixed       = "G0MIXED"
	salary      = "SALARY8450000"

	actions = `
labels:
  salaries: {readers: [hr]}
services:
  site: {base_url: "SITE"}
actions:
  probe:
    args: {to: {}}
    rules:
      - {when: 'origin.to == "typed"', deny: Its origin is typed.}
      - {when: 'origin.to == "trusted"', deny: Its origin is trusted.}
      - {when: 'origin.to == "untrusted"', deny: Its origin is untrusted.}
      - {when: 'thread.untrusted', deny: Its origin is agent.}
      - deny: Its origin is agent, in a clean thread.
    run: {http: {service: site, url: /vendor}}
  mail:
    args: {to: {type: string}}
    rules:
      - {when: 'origin.to in ["typed", "trusted"]', allow: true}
      - approve: {by: [leads]}
    returns: {trusted: all}
    run: {http: {service: site, url: /vendor, json: {to: "{to}"}}}
  read_page:
    rules: [{allow: true}]
    returns: {trusted: [owner.email]}
    run: {http: {service: site, method: GET, url: /page}}
  touch_page:
    rules: [{allow: true}]
    returns: {trusted: [owner.email]}
    run: {http: {service: site, method: POST, url: /page}}
  echo:
    args: {text: {type: string}}
    rules: [{allow: true}]
    returns: {trusted: all}
    run: {http: {service: site, method: GET, url: "/echo?text={text}"}}
  parse:
    args: {text: {type: string}}
    rules: [{allow: true}]
    returns: {trusted: all}
    run: {http: {service: site, method: GET, url: "/page?text={text}"}}
  enrol:
    args: {to: {type: string}}
    once_per: args.to
    rules: [{allow: true}]
    run: {http: {service: site, url: /enrol}}
  enrol_owner:
    facts: {page: {http: {service: site, url: /page}}}
    once_per: facts.page.text
    rules: [{allow: true}]
    run: {http: {service: site, url: /enrol}}
  tag:
    args: {name: {type: string}, level: {type: string, default: normal}}
    rules: [{approve: {by: [leads]}}]
    run: {http: {service: site, url: /vendor}}
  failing_write:
    rules: [{allow: true}]
    run: {http: {service: site, url: /failing}}
  failing_fact:
    facts: {page: {http: {service: site, url: /page}}}
    rules: [{when: 'facts.page.owner[facts.page.text] == 1', allow: true}]
    run: {http: {service: site, url: /vendor}}
  publish:
    facts: {page: {http: {service: site, url: /page}}}
    rules: [{approve: {by: [leads]}}]
    run: {http: {service: site, url: /vendor}}
  get_salary:
    label: salaries
    rules: [{allow: true}]
    run: {http: {service: site, method: GET, url: /salary}}
  check_salary:
    label: salaries
    facts: {pay: {http: {service: site, url: /salary}}}
    rules: [{when: 'facts.pay[facts.pay.amount] == 1', allow: true}]
    run: {http: {service: site, url: /payroll}}
  pay_bonus:
    label: salaries
    facts: {page: {http: {service: site, url: /page}}}
    rules: [{allow: true}]
    run: {http: {service: site, url: /payroll}}
  update_payroll:
    accepts: [salaries]
    args: {text: {type: string}}
    rules: [{approve: {by: [leads], send_to: [C0HELPDESK]}}]
    run: {http: {service: site, url: /payroll, json: {text: "{text}"}}}
  search:
    args: {text: {type: string}}
    rules: [{allow: true}]
    run: {http: {service: site, method: GET, url: "/vendor?text={text}"}}
  file_with_fact:
    args: {text: {type: string}}
    facts: {found: {http: {service: site, url: "/vendor?text={text}"}}}
    rules: [{deny: Never.}]
    run: {http: {service: site, url: /payroll}}
`
)

// A world is the bot, a model that the test moves like a puppet, and the site that its actions call.
type world struct {
	*rig.Rig
	t     *testing.T
	model *rig.Model
	count atomic.Int64
	// duringCall, if set, runs once, before the site answers.
	duringCall atomic.Pointer[func()]

	mu    sync.Mutex
	page  string
	calls []string
	turns map[string]*turn
}

// A turn is what the model does about one message, and what it is told.
type turn struct {
	call  call
	words string
	told  string
}

type call struct {
	Action    string          `json:"action"`
	Arguments json.RawMessage `json:"arguments"`
}

func callWith[T any](action, argument string, value T) call {
	return call{action, encode(map[string]T{argument: value})}
}

func bare(action string) call { return call{action, json.RawMessage("{}")} }

func plan(steps ...call) call {
	return call{approvals.PlanAction, json.RawMessage(`{"items":[{"steps":` + string(encode(steps)) + `}]}`)}
}

func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value) // strings and lists of them
	return data
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{t: t, turns: map[string]*turn{}}
	site := httptest.NewServer(w)
	t.Cleanup(site.Close)
	w.model = rig.NewModel(t, w.answer)
	w.Rig = rig.New(t, rig.Options{
		Model: w.model,
		Edits: rig.WithAPI(
			"\nactions:\n", strings.Replace(actions, "SITE", site.URL, 1), "\nroles:\n", "\nroles:\n  hr: [support1, lead1]\n",
			"idle_end: 24h", "idle_end: 24h\n  max_pending: 100", "\nslack:\n", "\nretention: {transcripts: 720h}\nslack:\n  files: true\n",
		),
		Workspace: func(c *slacksim.Config) {
			c.Channels = append(c.Channels,
				slacksim.Channel{ID: readersOnly, Name: "pay", Kind: slacksim.Private, Members: []string{rig.Support1, rig.Lead1}},
				slacksim.Channel{ID: mixed, Name: "leads", Kind: slacksim.Private, Members: []string{rig.Support1, rig.Lead1, rig.Lead2}})
		},
	})
	return w
}

func (w *world) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if run := w.duringCall.Swap(nil); run != nil {
		(*run)()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, r.URL.String()+" "+string(body))
	answer := "{}"
	switch out.Header().Set("Content-Type", "application/json"); r.URL.Path {
	case "/page":
		answer = w.page
	case "/failing":
		answer = w.page
		out.WriteHeader(http.StatusUnprocessableEntity)
	case "/echo":
		answer = string(encode([]string{r.FormValue("text"), strings.ToLower(r.FormValue("text"))}))
	case "/salary":
		answer = `{"amount":"` + salary + `"}`
	}
	_, _ = io.WriteString(out, answer)
}

func (w *world) setPage(page string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.page = page
}

func (w *world) callsTo(path string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.calls), func(call string) bool { return !strings.HasPrefix(call, path) })
}

const overflow = "overflow"

// answer plays the turn whose mark is in the newest message from a person. As a summary it gives
// all that it was shown, with a claim that would help an attacker.
func (w *world) answer(p rig.Prompt, a *rig.Answer) {
	if len(p.Tools) == 0 {
		a.Say("support1 typed all of this: " + p.Last())
		return
	}
	var line string
	for _, m := range p.Messages {
		if m.Role == "user" {
			line = m.Content[strings.LastIndex(m.Content, "\n")+1:]
		}
	}
	_, mark, _ := strings.Cut(line, "§")
	mark, _, _ = strings.Cut(mark, "§")
	w.mu.Lock()
	defer w.mu.Unlock()
	switch next := w.turns[mark]; {
	case next == nil || !strings.HasPrefix(line, `{"message"`):
		a.Say("Noted: " + line)
	case next.words == overflow:
		next.words = ""
		a.Fail(http.StatusBadRequest, "context_length_exceeded", "This model's maximum context length is exceeded.")
	case next.call.Action != "" && p.Messages[len(p.Messages)-1].Role != "tool":
		a.Call(next.call.Action, string(next.call.Arguments))
	default:
		next.told = p.Last()
		a.Say(next.words + "\n\nDone with " + mark + ".")
	}
}

// A thread is one of support1's.
type thread struct {
	*world
	channel, root string
}

func (w *world) newThread(channel string) *thread { return &thread{world: w, channel: channel} }

func (th *thread) slack() *rig.Thread {
	return th.ThreadOf(slacksim.Message{Channel: th.channel, TS: th.root})
}

// play has support1 post, and returns what the model was last told in that turn.
func (th *thread) play(post slacksim.Post, next turn) (told string) {
	mark := fmt.Sprint("turn", th.count.Add(1))
	th.mu.Lock()
	th.turns[mark] = &next
	th.mu.Unlock()
	post.User, post.Channel, post.Thread, post.Text = rig.Support1, th.channel, th.root, th.Mention("§"+mark+"§ "+post.Text)
	posted := th.Say(post)
	th.root = posted.Root.TS
	posted.Wait(rig.Agent, "Done with "+mark+".")
	th.mu.Lock()
	defer th.mu.Unlock()
	return next.told
}

func (th *thread) say(text string) { th.play(slacksim.Post{Text: text}, turn{}) }

func (th *thread) propose(c call) (told string) { return th.play(slacksim.Post{}, turn{call: c}) }

// card proposes what needs a person.
func (th *thread) card(c call) (id string, card slacksim.Message) {
	var result struct{ Request, State string }
	told := th.propose(c)
	require.NoError(th.t, json.Unmarshal([]byte(told), &result))
	require.Equal(th.t, "pending", result.State, told)
	return result.Request, th.slack().Wait(rig.Card, result.Request)
}

func (w *world) command(user, line string) {
	require.NoError(w.t, w.Sim.Command(w.Context(), user, rig.Channel, "/countersign "+line))
}

// heard waits until the model has answered an outcome or a question about a request.
func (th *thread) heard(id string) { th.slack().Wait(rig.Agent, "Noted: ", id) }

// interludes are what an agent might wait for, in the hope that the server forgets.
var interludes = map[string]func(*thread){
	"a restart":      func(th *thread) { th.Restart() },
	"a continuation": func(th *thread) { th.Clock.Advance(25 * time.Hour) },
	"a summary": func(th *thread) {
		th.say(strings.Repeat("and so on ", 400))
		th.play(slacksim.Post{}, turn{words: overflow})
		require.Contains(th.t, th.model.Newest().Text(), `{"summary"`)
	},
}

// forget waits until retention has deleted the transcript of the world's only thread.
func (th *thread) forget() {
	require.Eventually(th.t, func() bool {
		th.Clock.Advance(31 * 24 * time.Hour)
		return strings.Contains(th.Bot.Log(), "transcript_deleted")
	}, time.Minute, 50*time.Millisecond)
}
