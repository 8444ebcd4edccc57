// Calls pve_delete_vm with the official TypeScript client, once for each line of standard input, and prints how
// each call ended. A line gives the arguments, and may give a timeout in milliseconds ask to abort once
// held, or ask for a task.
const { createInterface } = require("node:readline");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function call(client, { args, timeout, abort, task }) {
  const controller = new AbortController();
  const onprogress = () => abort && controller.abort("the user pressed stop");
  try {
    if (task) {
      const first = await client.experimental.tasks.callToolStream({ name: "pve_delete_vm", arguments: args }, undefined, { task }).next();
      return first.value.error?.message ?? first.value.type;
    }
    const result = await client.callTool({ name: "pve_delete_vm", arguments: args }, undefined, { timeout, onprogress, signal: controller.signal });
    return result.content[0].text;
  } catch (error) {
    return `failed: ${error.message ?? error}`;
  }
}

async function main() {
  const client = new Client({ name: "test", version: "1" });
  const headers = { Authorization: `Bearer ${process.env.AGENT_KEY}` };
  await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2]), { requestInit: { headers } }));
  for await (const line of createInterface({ input: process.stdin })) {
    console.log(await call(client, JSON.parse(line)));
  }
  await client.close();
}

main();
