// The official TypeScript client gets one action approved, and prints each answer as a line.
// It reaches the gateway at COUNTERSIGN_URL, or through the program in its first argument.
import { setTimeout as pause } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { COUNTERSIGN_URL, COUNTERSIGN_TOKEN } = process.env;
const command = process.argv[2];
const client = new Client({ name: "test", version: "1" });
await client.connect(
  command
    ? new StdioClientTransport({ command, args: ["mcp"], env: { COUNTERSIGN_URL, COUNTERSIGN_TOKEN } })
    : new StreamableHTTPClientTransport(new URL("/mcp", COUNTERSIGN_URL), {
        requestInit: { headers: { Authorization: `Bearer ${COUNTERSIGN_TOKEN}` } },
      }),
);
console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "));

let call = { name: "set_priority", arguments: { ticket_id: "TKT-1", priority: "high" } };
for (;;) {
  const answer = await client.callTool(call).then((result) => result.structuredContent, () => undefined);
  if (!answer || answer.error?.code === "unavailable") {
    await pause(50); // the server is restarting
    continue;
  }
  console.log(answer.state ?? JSON.stringify(answer), answer.id);
  if (!answer.waiting) break;
  call = { name: "countersign_wait", arguments: { id: answer.id } };
}
await client.close();
