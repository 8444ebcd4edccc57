// Makes ten calls at once with the official TypeScript client, whose access token is no longer accepted, so that
// each call refreshes. It prints how they ended, and every set of tokens that the client was given to keep.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main(url, issuer, clientID, accessToken, refreshToken) {
  let tokens = { issuer, token_type: "Bearer", access_token: accessToken, refresh_token: refreshToken };
  const saved = [];
  const authProvider = {
    redirectUrl: "http://127.0.0.1:7777/callback",
    clientMetadata: {},
    clientInformation: () => ({ issuer, client_id: clientID }),
    tokens: () => tokens,
    saveTokens: (given) => saved.push((tokens = given)),
    saveCodeVerifier() {},
    redirectToAuthorization() {},
  };
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { authProvider }));

  tokens = { ...tokens, access_token: "expired" };
  const call = () => client.callTool({ name: "pve_list_vms" }).then((result) => result.content[0].text, String);
  const results = await Promise.all(Array.from({ length: 10 }, call));
  await client.close();
  console.log(JSON.stringify({ results, saved }));
}

main(...process.argv.slice(2));
