// Serves emulate's Slack on a free loopback port until standard input closes, and
// prints its address. The arguments are the bot token's scopes, which are enforced.
import { createEmulator } from "emulate";

const people = ["support1", "lead2", "stranger"];
const scopesOfPeople = ["chat:write", "channels:history", "groups:history", "groups:write", "im:history", "im:write", "users:read", "users:read.email"];

const emulator = await createEmulator({
  service: "slack",
  hostname: "127.0.0.1",
  port: 0,
  seed: {
    slack: {
      strict_scopes: true,
      users: [...people, "countersign"].map((name) => ({ name, email: `${name}@example.com` })),
      oauth_apps: [{ client_id: "dummy", client_secret: "dummy", name: "Countersign", redirect_uris: [], bot_id: "B000000001" }],
      tokens: [
        { token: "xoxb-dummy", type: "bot", user: "countersign", bot_id: "B000000001", scopes: process.argv.slice(2) },
        ...people.map((name) => ({ token: `xoxp-${name}`, type: "user", user: name, scopes: scopesOfPeople })),
      ],
      channels: [{ name: "helpdesk" }],
    },
  },
});
console.log(emulator.url);
process.stdin.on("end", () => process.exit()).resume();
