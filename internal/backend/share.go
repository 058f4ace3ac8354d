package backend

// How many requests one back end is given at once, on each replica: this many that write, and
// as many that read. The rest wait in the store, where people take turns, so a figure should
// not be far above what the back end can really do at once.
const (
	CallsAtOnce      = 64 // to an HTTP API or an MCP server
	CommandsAtOnce   = 16 // each is a process
	StatementsAtOnce = 8  // each holds a connection
)
