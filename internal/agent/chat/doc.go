// Package chat is what all agents with a model share: the words in which a history is
// put to one, and a tool-calling loop over any provider's API.
//
// No text from a person, a tool or a model can pass for the server's or for another
// person's. What a provider says of an error reaches the log, without the key or the
// headers, and never the thread. A reply that was cut off or refused proposes nothing.
// A model's reasoning goes back only to the model and the address that it came from.
package chat
