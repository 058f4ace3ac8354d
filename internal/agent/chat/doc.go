// Package chat holds what the anthropic and openai agents share. It turns a history into a
// prompt, and runs the loop of model calls and tool calls.
//
// The model gets each message as one line of JSON that the server writes. So text from a
// person, a tool or a model cannot pose as the server's or as another person's. That helps an
// honest model, but no guarantee depends on it.
//
// A provider's error goes to the log, without the key or the headers, and never to the thread.
// A reply that was cut off or refused proposes nothing. A model's reasoning is sent back only
// to the same model at the same address.
package chat
