// Uses the filesystem, memory and everything servers through one URL with the official TypeScript client, and prints
// what it got as one JSON object. The second argument is a file that the filesystem server may read.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { CreateMessageRequestSchema, ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

const [url, path] = process.argv.slice(2);
const long = "everything_trigger-long-running-operation";

async function main() {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { sampling: {}, elicitation: { form: {} } } });
  client.setRequestHandler(CreateMessageRequestSchema, ({ params }) => ({
    role: "assistant",
    model: "test",
    content: { type: "text", text: `sampled ${params.messages[0].content.text}` },
  }));
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { name: "elicited" } }));
  const headers = { Authorization: `Bearer ${process.env.AGENT_KEY}` };
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  await client.connect(transport);

  const call = async (name, args, options) =>
    (await client.callTool({ name, arguments: args }, undefined, options)).content.map((block) => block.text).join("\n");
  const read = async (uri) => (await client.readResource({ uri })).contents[0].text;
  const complete = async (ref, name, value) => (await client.complete({ ref, argument: { name, value } })).completion.values;

  const got = { progress: [] };
  got.tools = (await client.listTools()).tools.map((tool) => tool.name);
  got.prompts = (await client.listPrompts()).prompts.map((prompt) => prompt.name);
  got.resources = (await client.listResources()).resources.map((resource) => resource.uri);
  got.templates = (await client.listResourceTemplates()).resourceTemplates.map((template) => template.uriTemplate);

  got.file = await call("files_read_text_file", { path });
  await call("memory_create_entities", { entities: [{ name: process.env.AGENT_NAME, entityType: "agent", observations: [] }] });
  got.graph = await read("memory://knowledge-graph");
  got.fromTemplate = await read("demo://resource/dynamic/text/7");
  const prompt = { name: "everything_completable-prompt", arguments: { department: "Sales", name: "nobody" } };
  got.prompt = (await client.getPrompt(prompt)).messages[0].content.text;
  got.completions = [
    ...(await complete({ type: "ref/prompt", name: prompt.name }, "department", "Eng")),
    ...(await complete({ type: "ref/resource", uri: "demo://resource/dynamic/text/{resourceId}" }, "resourceId", "7")),
  ];
  got.sampled = await call("everything_trigger-sampling-request", { prompt: "a question" });
  got.elicited = await call("everything_trigger-elicitation-request", {});

  await call(long, { duration: 0.3, steps: 3 }, { onprogress: ({ progress }) => got.progress.push(progress) });
  const stop = new AbortController();
  got.cancelled = await call(long, { duration: 600, steps: 6000 }, { signal: stop.signal, onprogress: () => stop.abort("canceled") }).catch(String);
  got.echo = await call("everything_echo", { message: "still here" });

  console.log(`got ${JSON.stringify(got)}`);
  // The test ends standard input once it has seen the cancellation arrive.
  await new Promise((resolve) => process.stdin.on("end", resolve).resume());
  await transport.terminateSession();
  await client.close();
}

main();
