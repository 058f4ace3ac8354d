// Package mcpaction calls the tools of MCP servers, to read facts and to apply requests.
// It uses stdio or streamable HTTP.
//
// It asks a server only to list its tools, and to call a tool that the configuration names.
// From the list it uses only a digest of that tool's input schema. So no description,
// annotation or instruction reaches an agent or a card. The server gets no sampling,
// elicitation or roots.
//
// A server starts on first use, and again after it has died. A call is sent once. An error does
// not prove that a write did nothing. So the outcome is unknown, unless the configuration says
// that this error means that nothing was done.
package mcpaction
