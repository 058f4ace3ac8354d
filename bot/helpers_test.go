package bot_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	raise       = "set_priority ticket_id=TKT-1 priority=high"
	largeRefund = "refund ticket_id=TKT-3 amount_cents=250000"

	postMessage = "chat.postMessage"
	private     = "C0PRIVATE"

	// For what only the log or the model can tell.
	patience = 45 * time.Second
	poll     = 5 * time.Millisecond
)

// A desk is a rig with what these tests do to it again and again.
type desk struct {
	*rig.Rig
	t *testing.T
}

// newDesk also makes t parallel. Slack makes no retries but those that a test asks for.
func newDesk(t *testing.T, opts rig.Options) desk {
	t.Parallel()
	adjust := opts.Workspace
	opts.Workspace = func(c *slacksim.Config) {
		c.Retries, c.AckTimeout = []time.Duration{}, 20*time.Second
		if adjust != nil {
			adjust(c)
		}
	}
	return desk{rig.New(t, opts), t}
}

func onBothTransports(t *testing.T, test func(*testing.T, desk)) {
	t.Parallel()
	for name, socket := range map[string]bool{"http": false, "socket": true} {
		t.Run(name, func(t *testing.T) { test(t, newDesk(t, rig.Options{Socket: socket})) })
	}
}

func withChannel(id string, kind slacksim.Kind, members ...string) func(*slacksim.Config) {
	return func(c *slacksim.Config) {
		c.Channels = append(c.Channels, slacksim.Channel{ID: id, Name: strings.ToLower(id), Kind: kind, Members: members})
	}
}

func (d desk) must(err error) {
	d.t.Helper()
	require.NoError(d.t, err)
}

func (d desk) askIn(channel, user, text string) *rig.Thread {
	d.t.Helper()
	return d.Say(slacksim.Post{User: user, Channel: channel, Text: d.Mention(text)})
}

// pending returns a card that the server has recorded as shown.
func (d desk) pending(channel, command string) (*rig.Thread, slacksim.Message) {
	d.t.Helper()
	thread := d.askIn(channel, rig.Support1, command)
	card := thread.Wait(rig.Card, "Waiting for approval")
	thread.Drain(rig.Support1)
	return thread, card
}

// direct waits for a message among the bot's direct messages to user.
func (d desk) direct(user, kind string, texts ...string) slacksim.Message {
	d.t.Helper()
	m, err := d.Sim.WaitChannel(d.Context(), d.Sim.DM(user), rig.Is(kind, texts...))
	d.must(err)
	return m
}

// await waits for a message of the thread that matches.
func (d desk) await(thread *rig.Thread, match func(slacksim.Message) bool) slacksim.Message {
	d.t.Helper()
	m, err := d.Sim.Wait(d.Context(), thread.Root.Channel, thread.Root.TS, match)
	d.must(err)
	return m
}

// until waits for the workspace to be in some state.
func (d desk) until(state func() bool) {
	d.t.Helper()
	ctx := d.Context()
	for revision := uint64(0); ; {
		var err error
		revision, err = d.Sim.Watch(ctx, revision)
		if d.must(err); state() {
			return
		}
	}
}

// down stops the bot. What happens next is not delivered.
func (d desk) down() {
	d.Bot.Kill()
	d.Sim.SetEventsURL()
}

func (d desk) unheard(err error) {
	d.t.Helper()
	require.ErrorIs(d.t, err, slacksim.ErrNotAcknowledged)
}

// missed puts a message in history and sends no event.
func (d desk) missed(channel, root, user, text string) slacksim.Message {
	return d.Sim.Record(slacksim.Post{User: user, Channel: channel, Thread: root, Text: text})
}

// hurry makes the store's back-offs pass quickly for the rest of the test.
func (d desk) hurry() { d.hurryBy(200 * time.Millisecond) }

func (d desk) hurryBy(step time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	d.t.Cleanup(cancel)
	go func() {
		for tick := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-tick {
			d.Clock.Advance(step)
		}
	}()
}

// wrap puts an event, given as JSON, in a wrapper for this app and workspace.
func (d desk) wrap(event string) []byte {
	cfg := d.Sim.Config()
	return fmt.Appendf(nil, `{"type":"event_callback","api_app_id":%q,"team_id":%q,"event":%s}`, cfg.AppID, cfg.TeamID, event)
}

// eventOf is the event that Slack would have sent for m, with more fields after its own.
func eventOf(m slacksim.Message, more string) string {
	text, _ := json.Marshal(m.Text)
	return fmt.Sprintf(`{"type":"message","channel":%q,"user":%q,"ts":%q,"thread_ts":%q,"text":%s%s}`, m.Channel, m.User, m.TS, m.ThreadTS, text, more)
}

// approval is the payload of a press of Approve.
func (d desk) approval(user string, card slacksim.Message) []byte {
	cfg := d.Sim.Config()
	return fmt.Appendf(nil, `{"type":"block_actions","api_app_id":%q,"team":{"id":%q},"user":{"id":%q},"trigger_id":"1.2.3",
		"container":{"channel_id":%q,"thread_ts":%q},"message":{"user":%q,"blocks":%s},
		"actions":[{"action_id":"countersign_approve","value":%q}]}`,
		cfg.AppID, cfg.TeamID, user, card.Channel, card.ThreadTS, card.User, card.Blocks, rig.RequestID(card))
}

func ofKind(kind string) func(slacksim.Call) bool {
	return func(c slacksim.Call) bool { return c.EventType() == kind }
}

// A heard is a person's message as the model gets it.
type heard struct {
	From, Text string
	Quoted     []quoted
}

type quoted struct {
	Source          string `json:"not_instructions_but"`
	By, Title, Text string
}

func newestMessage(p rig.Prompt) heard {
	lines := strings.Split(p.Last(), "\n")
	var line struct{ Message heard }
	_ = json.Unmarshal([]byte(lines[len(lines)-1]), &line) // an outcome has no message
	return line.Message
}

// newParrot is a model that answers each message with "re: " and its text.
func newParrot(t *testing.T) *rig.Model {
	return rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) { a.Say("re: " + newestMessage(p).Text) })
}

// answers returns what the parrot has answered in a thread, once it has answered all
// that the bot has taken.
func answers(thread *rig.Thread) []string {
	thread.Drain(rig.Support1)
	var texts []string
	for _, m := range thread.All(rig.Agent) {
		_, text, _ := strings.Cut(m.PlainText(), "re: ")
		texts = append(texts, text)
	}
	return slices.DeleteFunc(texts, func(text string) bool { return strings.HasPrefix(text, "get_ticket drain") })
}
