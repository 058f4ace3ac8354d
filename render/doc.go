// Package render draws requests and text as Slack messages. Its functions are pure.
//
//	ViewOf        what a card says, for Slack or any other surface to draw
//	Card, Ahead   a request, and those of its values that are too long for the card, or a long plan's steps
//	Outcome       the server's account of how a request ended
//	Pointer       a request, for those who may not see its conversation
//	Notice        anything else that the server says
//	Agent         anything that the agent says
//
// # Promises
//
// Text is literal. Blocks hold no image or emoji name, and no mrkdwn but the server's dates.
// Nothing notifies anyone but [CardWithMentions], and that only a request's deciders.
// The only links in text are the agent's, which show their address; the
// operator's and the server's are buttons, or options of a menu.
//
// Values are visibly data, and free text is labelled with where it came from. What
// would be invisible, or would move other text, is spelled out as in ⟨U+202E⟩. No
// value of a card is cut: what does not fit goes whole into numbered parts. Lists,
// reminders and notification text are shortened, and have no button that approves.
//
// Every part of the agent's words is labelled as such and set off as a quotation.
// Among messages, only a card can have a header and only a notice starts with the system
// mark. The agent's words never have a button.
//
// Every message stays well inside Slack's limits, however long the values are.
//
// Wording and layout may change in any release; a [Message]'s Type and the IDs of buttons
// do not.
//
// # What is left to the caller
//
// Link previews are the sender's to prevent, with unfurl_links and unfurl_media. An
// edit has neither, so what is drawn for one (Card, AgentInPlace) has no link in its text.
package render
