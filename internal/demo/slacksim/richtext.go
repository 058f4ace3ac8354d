package slacksim

import (
	"cmp"
	"errors"
	"fmt"
)

// checkRichText enforces the grammar of a rich_text block. It is flat: a list
// holds only sections, and sections, quotes and code hold only spans.
func checkRichText(b *node) error {
	return cmp.Or(notEmpty(b), each(b.Elements, checkRichTextPart))
}

func checkRichTextPart(part *node) error {
	if err := cmp.Or(notEmpty(part), within("border", part.Border, 0, 1)); err != nil {
		return err
	}
	switch part.Type {
	case "rich_text_section", "rich_text_quote":
		return each(part.Elements, checkSpan)
	case "rich_text_preformatted":
		return each(part.Elements, func(span *node) error {
			return cmp.Or(oneOf("type", span.Type, "text", "link"), checkSpan(span))
		})
	case "rich_text_list":
		return cmp.Or(
			oneOf("style", part.Style.word, "bullet", "ordered"),
			within("indent", part.Indent, 0, 8),
			each(part.Elements, func(item *node) error {
				return cmp.Or(oneOf("type", item.Type, "rich_text_section"), checkRichTextPart(item))
			}),
		)
	}
	return fmt.Errorf("unsupported type %q", part.Type)
}

func checkSpan(span *node) error {
	if span.Style.word != "" {
		return errors.New("style must be an object")
	}
	for flag := range span.Style.flags {
		err := oneOf("style", flag, "bold", "italic", "strike", "code", "underline", "highlight", "client_highlight", "unlink")
		if err != nil {
			return err
		}
	}
	switch span.Type {
	case "text":
		return checkBare(span.Text)
	case "link":
		return within("url", length(span.URL), 1, 3000)
	case "user":
		return within("user_id", len(span.UserID), 1, 255)
	case "usergroup":
		return within("usergroup_id", len(span.GroupID), 1, 255)
	case "channel":
		return within("channel_id", len(span.ChannelID), 1, 255)
	case "emoji":
		return within("name", len(span.Name), 1, 255)
	case "broadcast":
		return oneOf("range", span.Range, "here", "channel", "everyone")
	case "date", "color":
		return nil
	}
	return fmt.Errorf("unsupported type %q", span.Type)
}

func notEmpty(n *node) error {
	if len(n.Elements) == 0 {
		return fmt.Errorf("%s has no elements", n.Type)
	}
	return nil
}
