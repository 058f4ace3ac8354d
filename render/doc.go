// Package render draws requests and text as Slack messages. Its functions are pure.
//
//	ViewOf    what a card says, for Slack or any other surface to draw
//	Card      a request
//	Ahead     the values or steps that are too long for the card, which are posted before it
//	Outcome   how a request ended
//	Pointer   a request, for people who may not see its conversation
//	Notice    anything else that the server says
//	Agent     anything that the agent says
//
// # Promises
//
// Text is shown literally. Blocks hold no images and no emoji names, and use mrkdwn only for
// the server's dates. Only [CardWithMentions] notifies anyone, and it notifies only a request's
// deciders. Only the agent's text has links, and they show their address. Links from the
// configuration or the server are buttons or menu options.
//
// Values look like data, and free text is labelled with its source. A character that is
// invisible or would move other text is spelled out, as in ⟨U+202E⟩.
//
// No value on a card is cut. One that does not fit is posted whole, in numbered parts. Lists,
// reminders and notification text are shortened, so they have no button that approves.
//
// Every part of the agent's words is labelled and set off as a quotation, and never has a
// button. Among messages, only a card can have a header, and only a notice starts with the
// system mark.
//
// Every message stays well inside Slack's limits, however long the values are.
//
// Wording and layout may change in any release. A [Message]'s Type and the IDs of buttons do not.
//
// # What is left to the caller
//
// The sender must turn link previews off, with unfurl_links and unfurl_media. An edit cannot
// set those, so messages that are drawn for edits (Card, AgentInPlace) have no link in their text.
package render
