// Runs oidc-provider with one client, and open registration. Its own development pages take any password.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [packages, issuer, redirectURI, accountsFile] = process.argv.slice(2);
const { default: Provider } = await import(pathToFileURL(createRequire(packages + "/").resolve("oidc-provider")));

const provider = new Provider(issuer, {
  clients: [{ client_id: "toolgate", client_secret: "a secret & more", redirect_uris: [redirectURI] }],
  claims: { email: ["email", "email_verified", "xms_edov"], groups: ["groups"] },
  conformIdTokenClaims: false,
  scopes: ["openid", "offline_access", "vms:read"],
  features: {
    registration: { enabled: true },
    resourceIndicators: { getResourceServerInfo: () => ({ scope: "vms:read", accessTokenFormat: "jwt" }) },
  },
  pkce: { required: () => true },
  // An account has claims for each use: id_token and userinfo.
  findAccount: (_, sub) => ({ accountId: sub, claims: (use) => ({ sub, ...JSON.parse(readFileSync(accountsFile))[sub]?.[use] }) }),
});

// Those pages would fetch a font from the internet, and an icon that is not there.
provider.use(async (ctx, next) => {
  await next();
  if (ctx.path === "/favicon.ico") ctx.status = 204;
  if (typeof ctx.body === "string") ctx.body = ctx.body.replace(/@import url\(.*?\);/g, "");
});

const { hostname, port } = new URL(issuer);
provider.listen(port, hostname);
