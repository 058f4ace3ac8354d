// Serves oidc-provider on a free loopback port until standard input closes, and prints
// its issuer. The arguments are the client's ID, secret and redirect address.
//
// PUT /next says who types their password next. The provider decides when to ask for it.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import Provider from "oidc-provider";

const [clientID, clientSecret, callback] = process.argv.slice(2);
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

const logins = new Map();
let next;

const provider = new Provider(issuer, {
  clients: [{ client_id: clientID, client_secret: clientSecret, redirect_uris: [callback] }],
  claims: { openid: ["sub"], email: ["email", "email_verified"], groups: ["groups"] },
  cookies: { keys: ["dummy"] },
  features: { devInteractions: { enabled: false } },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: logins.get(sub).Email, email_verified: true, groups: logins.get(sub).Groups ?? [] }),
  }),
  // A company's own application asks for no consent.
  async loadExistingGrant({ oidc }) {
    const grant = new provider.Grant({ clientId: clientID, accountId: oidc.session.accountId });
    grant.addOIDCScope(oidc.params.scope);
    await grant.save();
    return grant;
  },
});
const serveProvider = provider.callback();

server.on("request", async (request, response) => {
  if (request.url === "/next") {
    next = await json(request);
    logins.set(next.Subject, next);
    response.end();
  } else if (request.url.startsWith("/interaction/")) {
    await provider.interactionFinished(request, response, { login: { accountId: next.Subject } });
  } else {
    serveProvider(request, response);
  }
});
console.log(issuer);
console.log = console.info = console.error; // its notices must not fill a pipe that nobody reads
process.stdin.on("end", () => process.exit()).resume();
