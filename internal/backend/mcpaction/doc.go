// Package mcpaction reads facts from the tools of MCP servers and carries actions out
// with them, over stdio or streamable HTTP.
//
// A server is asked for two things: its list of tools, and a call to one that the
// operator named. Of the list only a digest of that tool's input schema is used, so no
// description, annotation or instruction reaches an agent or a card. The server is
// granted no sampling, elicitation or roots.
//
// A server starts on first use, and again after it has died. A call is sent once. An
// error does not prove that a write did nothing, so its outcome is unknown unless the
// operator vouches for that error.
package mcpaction
