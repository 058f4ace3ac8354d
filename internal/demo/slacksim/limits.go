package slacksim

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"
)

// maxMessageChars is undocumented. Reports put it at 12,000 to 13,000.
const maxMessageChars = 12_000

// surface is where blocks are shown.
type surface struct {
	maxBlocks int
	forbids   []string // the block types that belong to other surfaces
}

var (
	messageSurface = surface{maxBlocks: 50, forbids: []string{"alert"}}
	modalSurface   = surface{maxBlocks: 100, forbids: []string{"markdown"}}
	homeSurface    = surface{maxBlocks: 100, forbids: []string{"alert", "markdown"}}
)

// interactive lists the elements that an actions block may hold.
var interactive = []string{
	"button", "checkboxes", "datepicker", "datetimepicker", "overflow", "radio_buttons", "timepicker",
	"static_select", "users_select", "channels_select", "conversations_select", "external_select",
}

var length = utf8.RuneCountInString

// checkMessageBlocks parses a message's blocks and holds them to Slack's limits.
func checkMessageBlocks(raw []byte) ([]node, error) {
	blocks, err := parseBlocks(raw)
	if err != nil {
		return nil, malformed("invalid_blocks_format", err.Error())
	}
	if err := checkBlocks(blocks, messageSurface); err != nil {
		return nil, malformed("invalid_blocks", err.Error())
	}
	total := 0
	for _, n := range walk(blocks) {
		total += length(n.URL) + length(unquote(n.Value))
		for _, t := range n.texts() {
			total += length(t.Text)
		}
		for _, o := range n.Options {
			total += length(o.Text.Text) + length(o.Value) + length(o.URL)
		}
	}
	if total > maxMessageChars {
		return nil, malformed("msg_blocks_too_long", fmt.Sprintf("%d characters in all", total))
	}
	return blocks, nil
}

func checkBlocks(blocks []node, on surface) error {
	if len(blocks) > on.maxBlocks {
		return fmt.Errorf("%d blocks, at most %d allowed", len(blocks), on.maxBlocks)
	}
	seen := map[string]bool{}
	for i := range blocks {
		b := &blocks[i]
		if b.BlockID != "" && seen[b.BlockID] {
			return fmt.Errorf("block %d: block_id %q is used twice", i, b.BlockID)
		}
		seen[b.BlockID] = true
		if err := cmp.Or(within("block_id", length(b.BlockID), 0, 255), checkBlock(b, on)); err != nil {
			return fmt.Errorf("block %d (%s): %w", i, b.Type, err)
		}
	}
	return nil
}

func checkBlock(b *node, on surface) error {
	if slices.Contains(on.forbids, b.Type) {
		return fmt.Errorf("%s is not allowed on this surface", b.Type)
	}
	switch b.Type {
	case "divider", "task_card", "alert":
		return nil
	case "header":
		return checkPlain("text", b.Text, 150)
	case "section":
		return checkSection(b)
	case "context":
		return cmp.Or(within("elements", len(b.Elements), 1, 10), each(b.Elements, checkContextElement))
	case "actions":
		return cmp.Or(within("elements", len(b.Elements), 1, 25), checkActions(b.Elements))
	case "input":
		return checkInput(b)
	case "image":
		return checkImage(b)
	case "markdown":
		return checkBare(b.Text)
	case "rich_text":
		return checkRichText(b)
	case "table":
		return checkTable(b)
	case "card":
		return cmp.Or(within("title", length(b.Title.Text), 0, 150), within("body", length(b.Body.Text), 0, 200))
	case "carousel":
		return cmp.Or(within("elements", len(b.Elements), 1, 10), checkBlocks(b.Elements, on))
	case "plan":
		return within("tasks", len(b.Tasks), 0, 50)
	case "container":
		return cmp.Or(within("child_blocks", len(b.Children), 1, 10), checkBlocks(b.Children, on))
	}
	return fmt.Errorf("unsupported type %q", b.Type)
}

func checkSection(b *node) error {
	if b.Text.present() || len(b.Fields) == 0 {
		if err := checkText("text", b.Text, 3000); err != nil {
			return err
		}
	}
	if b.Accessory != nil {
		if err := checkElement(b.Accessory); err != nil {
			return fmt.Errorf("accessory: %w", err)
		}
	}
	return cmp.Or(
		within("fields", len(b.Fields), 0, 10),
		each(b.Fields, func(field *text) error { return checkText("field", *field, 2000) }),
	)
}

func checkContextElement(e *node) error {
	if e.Type == "image" {
		return checkImage(e)
	}
	return cmp.Or(checkBare(e.Text), checkText("text", e.asText(), 3000))
}

func checkActions(elements []node) error {
	seen := map[string]bool{}
	return each(elements, func(e *node) error {
		if e.ActionID != "" && seen[e.ActionID] {
			return fmt.Errorf("action_id %q is used twice", e.ActionID)
		}
		seen[e.ActionID] = true
		return cmp.Or(oneOf("type", e.Type, interactive...), checkElement(e))
	})
}

func checkInput(b *node) error {
	if b.Element == nil || b.Element.Type == "button" {
		return fmt.Errorf("%s needs an input element", b.Type)
	}
	return cmp.Or(checkPlain("label", b.Label, 2000), checkOptional("hint", b.Hint, 2000), checkElement(b.Element))
}

func checkElement(e *node) error {
	if err := within("action_id", length(e.ActionID), 0, 255); err != nil {
		return err
	}
	if c := e.Confirm; c != nil {
		if err := cmp.Or(
			checkPlain("title", c.Title, 100), checkText("text", c.Text, 300),
			checkPlain("confirm", c.Confirm, 30), checkPlain("deny", c.Deny, 30),
		); err != nil {
			return fmt.Errorf("confirm: %w", err)
		}
	}
	switch e.Type {
	case "button":
		return cmp.Or(
			checkPlain("text", e.Text, 75), oneOf("style", e.Style.word, "", "primary", "danger"),
			within("value", length(unquote(e.Value)), 0, 2000), within("url", length(e.URL), 0, 3000),
		)
	case "overflow": // Slack has documented a least of two, and may since have dropped it
		return cmp.Or(within("options", len(e.Options), 2, 5), each(e.Options, checkOption))
	case "plain_text_input":
		return cmp.Or(
			checkOptional("placeholder", e.Placeholder, 150), within("max_length", e.MaxLength, 0, 3000),
			within("initial_value", length(e.InitialValue), 0, cmp.Or(e.MaxLength, 3000)),
		)
	case "checkboxes":
		return cmp.Or(within("options", len(e.Options), 1, 10), each(e.Options, checkOption))
	case "static_select":
		if first := e.InitialOption; first != nil && !slices.ContainsFunc(e.Options, func(o option) bool { return o.Value == first.Value && o.Text.Text == first.Text.Text }) {
			return fmt.Errorf("initial_option %q is not among the options", first.Value)
		}
		return cmp.Or(within("options", len(e.Options), 1, 100), each(e.Options, checkOption))
	case "image":
		return checkImage(e)
	}
	return oneOf("type", e.Type, interactive...)
}

func checkOption(o *option) error {
	return cmp.Or(
		checkPlain("text", o.Text, 75), checkOptional("description", o.Description, 75),
		within("value", length(o.Value), 1, 150), within("url", length(o.URL), 0, 3000),
	)
}

func checkImage(n *node) error {
	return cmp.Or(within("image_url", length(n.ImageURL), 1, 3000), within("alt_text", length(n.AltText), 1, 2000))
}

func checkTable(b *node) error {
	for _, row := range b.Rows {
		if err := within("columns", len(row), 1, 20); err != nil {
			return err
		}
	}
	total := 0
	for _, n := range walk([]node{*b}) {
		total += length(n.Text.Text)
	}
	return cmp.Or(within("rows", len(b.Rows), 1, 100), within("text", total, 0, 10_000))
}

func checkText(name string, t text, limit int) error {
	switch {
	case t.Type == "mrkdwn" && t.Emoji != nil:
		return fmt.Errorf("%s: mrkdwn does not take emoji", name)
	case t.Type == "plain_text" && t.Verbatim != nil:
		return fmt.Errorf("%s: plain_text does not take verbatim", name)
	}
	return cmp.Or(oneOf(name+" type", t.Type, "plain_text", "mrkdwn"), within(name, length(t.Text), 1, limit))
}

func checkPlain(name string, t text, limit int) error {
	return cmp.Or(oneOf(name+" type", t.Type, "plain_text"), checkText(name, t, limit))
}

func checkOptional(name string, t text, limit int) error {
	if !t.present() {
		return nil
	}
	return checkPlain(name, t, limit)
}

func checkBare(t text) error {
	return cmp.Or(oneOf("text type", t.Type, ""), within("text", length(t.Text), 1, maxTextChars))
}

func within(name string, n, least, most int) error {
	if n < least || n > most {
		return fmt.Errorf("%s: %d is outside %d to %d", name, n, least, most)
	}
	return nil
}

func oneOf(name, value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("%s: %q is not one of %q", name, value, allowed)
	}
	return nil
}

func each[T any](items []T, check func(*T) error) error {
	for i := range items {
		if err := check(&items[i]); err != nil {
			return fmt.Errorf("element %d: %w", i, err)
		}
	}
	return nil
}
