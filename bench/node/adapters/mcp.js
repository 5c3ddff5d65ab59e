// The client and the server together, over the SDK's transport in memory.

export async function pairs({ ledger, mandate, audience, load }) {
  const { Client } = await load("@modelcontextprotocol/client");
  const { InMemoryTransport, McpServer } = await load("@modelcontextprotocol/server");
  const [{ serverGuard, signCalls }, { z }] = [await load("mandat/mcp"), await load("zod")];
  const info = { name: "bench", version: "1" };

  async function calling(server, client) {
    server.registerTool("echo", { inputSchema: z.object({ text: z.string() }) }, ({ text }) => ({
      content: [{ type: "text", text }],
    }));
    const [near, far] = InMemoryTransport.createLinkedPair();
    await server.connect(far);
    await client.connect(near);
    return async (args) => {
      const { isError, content } = await client.callTool({ name: "echo", arguments: args });
      if (isError) throw new Error(content[0].text);
    };
  }
  const bare = await calling(new McpServer(info), new Client(info));
  const signing = signCalls(new Client(info), { audience, mandate });
  const guarded = await calling(serverGuard(ledger)(new McpServer(info)), signing);
  return [{ name: "MCP, client and server", bare, guarded }];
}
