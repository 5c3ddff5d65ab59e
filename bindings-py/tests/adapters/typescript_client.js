// Pays 60 twice at a Python server, over MCP or plain HTTP, and prints what became of each.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Key, Mandate } from "mandat";
import { signingFetch } from "mandat/fetch";
import { signCalls } from "mandat/mcp";

const [url, chain, pem] = process.argv.slice(1);
const remote = { audience: "bank", mandate: new Mandate(chain, Key.fromPem(pem)) };

async function payTwice(pay) {
  const told = () =>
    pay().then(
      () => "paid",
      (error) => error.public?.code ?? error,
    );
  console.log(await told(), await told());
}

if (url.endsWith("/mcp")) {
  const client = signCalls(new Client({ name: "payer", version: "1" }), remote);
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  await payTwice(() => client.callTool({ name: "pay", arguments: { euros: 60 } }));
  await client.close();
} else {
  const post = signingFetch({ ...remote, origin: url, actions: { "POST /pay": "pay" } });
  const json = { headers: { "content-type": "application/json" }, body: '{"é": 1.50}' };
  await payTwice(() => post(`${url}/pay?euros=60&note=a+b%26é`, { method: "POST", ...json }));
}
