package render

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// OverviewRows is the most that one list of an [Overview] shows.
const OverviewRows = 15

// An Overview is one person's lists, each newest first. It summarises, so it has no button
// that approves.
type Overview struct {
	// Unlisted, if set, is all that is shown: why this account has no lists.
	Unlisted string
	// Warning, if set, comes before the lists, and says why they may lack something.
	Warning string
	// Approved are others' requests that are still open after the person's vote.
	Waiting, Asked, Approved, Grants, Outcomes []approvals.Request
	Pauses                                     []approvals.Pause
	// Depth, if set, says that Asked and Approved come from only so many of the newest requests.
	Depth int
	// An Admin is offered to pause Actions, and to resume.
	Admin   bool
	Actions []string
	// Command is the slash command's name.
	Command string
	// Links, if set, returns where a request's row leads.
	Links func(approvals.Request) []approvals.Link
	// Drawn, if set, is shown on the Home tab, which may stay open long after it was last drawn.
	Drawn time.Time
}

// A surface limits each list, so that all of them stay within Slack's limits for it.
type surface struct {
	rows, size int
	heading    func(string) block
}

var (
	// A list shows 5 rows in the Home tab and 2 in a slash command. Requests that wait for you get 15 and 6.
	homeTab   = surface{OverviewRows / 3, math.MaxInt32 / 3, func(text string) block { return block{Type: "header", Text: label(text)} }}
	ephemeral = surface{2, 1100, func(text string) block { return richText(heading(text)) }}
	// oneList is for a message that has no other.
	oneList = surface{OverviewRows, 8000, ephemeral.heading}
)

// enlarged gives the list that matters most the room of three.
func (on surface) enlarged() surface { return surface{3 * on.rows, 3 * on.size, on.heading} }

// Home returns the blocks of the Home tab. The note answers the person's last press.
func (o Overview) Home(note string) json.RawMessage {
	blocks := []block{contextBlock(systemMark)}
	if !o.Drawn.IsZero() {
		blocks = append(blocks, richText(entry{line(plain("As of "), date(o.Drawn), plain(". Open this tab again to refresh it."))}))
	}
	if o.Unlisted != "" {
		return encode(append(blocks, paragraph(o.Unlisted)))
	}
	if note != "" {
		blocks = append(blocks, noteBlock(note))
	}
	blocks = slices.Concat(blocks, o.warning(), o.lists(homeTab))
	if o.Admin {
		blocks = append(blocks, o.pauseControls()...)
	}
	return encode(append(blocks, contextBlock("Type "+spell.Line(o.Command)+" help in any conversation to do this by command.")))
}

// Message returns the lists, shortened, as a notice.
func (o Overview) Message() Message { return o.message("Your requests", o.lists(ephemeral)) }

// GrantsMessage is [Overview.Message] for the grants alone.
func (o Overview) GrantsMessage() Message {
	return o.message("Your grants", oneList.list(grantsHeading, "There are none.", o.requestRows(o.Grants, grantRow)))
}

func (o Overview) message(text string, lists []block) Message {
	if o.Unlisted != "" {
		return Notice(o.Unlisted)[0]
	}
	return newMessage(noticeType, systemMark+": "+text, slices.Concat([]block{contextBlock(systemMark)}, o.warning(), lists)...)
}

func (o Overview) warning() []block {
	if o.Warning == "" {
		return nil
	}
	return []block{paragraph(o.Warning)}
}

const grantsHeading = "Grants that you can revoke"

func (o Overview) lists(on surface) []block {
	blocks := slices.Concat(
		on.list("Paused", "", rowsOf(o.Pauses, o.pauseRow)),
		on.enlarged().list("Waiting for you", "Nothing is waiting for you.", o.requestRows(o.Waiting, openRow)),
		on.list("You asked for", "", o.requestRows(o.Asked, openRow)),
		on.list("You approved, still open", "", o.requestRows(o.Approved, openRow)),
		on.list(grantsHeading, "", o.requestRows(o.Grants, grantRow)),
		on.list("Recent outcomes", "", o.requestRows(o.Outcomes[:min(len(o.Outcomes), on.rows)], outcomeRow)),
	)
	if o.Depth > 0 {
		blocks = append(blocks, contextBlock(fmt.Sprintf("Only the last %d requests that you asked for or approved were checked. An older one may still be open.", o.Depth)))
	}
	return blocks
}

// list draws nothing of an empty list, unless it has something to say ifEmpty.
func (on surface) list(name, ifEmpty string, rows []row) []block {
	if len(rows) == 0 && ifEmpty == "" {
		return nil
	}
	blocks, room := []block{on.heading(name)}, on.size
	for i, r := range rows {
		if room -= r.size(); i == on.rows || i > 0 && room < 0 {
			return append(blocks, contextBlock("There are more. They appear when these leave the list."))
		}
		blocks = append(blocks, r.draw()...)
	}
	if len(rows) == 0 {
		blocks = append(blocks, paragraph(ifEmpty))
	}
	return blocks
}

func paragraph(text string) block { return richText(entry{line(plain(spell.Line(text)))}) }

// pauseControls offers as many actions as one row of buttons holds.
func (o Overview) pauseControls() []block {
	const mostButtons = 25 // Slack's limit
	controls := block{Type: "actions"}
	for _, action := range slices.Concat([]string{""}, o.Actions) {
		if !slices.ContainsFunc(o.Pauses, func(p approvals.Pause) bool { return p.Action == action }) {
			controls.Elements = append(controls.Elements, orderButton(Pause, action, len(controls.Elements)))
		}
	}
	if len(controls.Elements) == 0 {
		return nil
	}
	about := "A paused action can be neither proposed nor run, and what is approved meanwhile is held. Every admin is told."
	if len(controls.Elements) > mostButtons {
		controls.Elements = controls.Elements[:mostButtons]
		about += " For an action that has no button, type " + o.Command + " pause ACTION."
	}
	return []block{homeTab.heading("For admins"), paragraph(about), controls}
}
