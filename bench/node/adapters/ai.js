// The two hooks that the SDK runs for a call. Its own loop would drown them.

export async function pairs({ ledger, mandate, load }) {
  const [{ jsonSchema, tool }, { guardTools }] = [await load("ai"), await load("mandat/ai")];
  const echo = tool({ inputSchema: jsonSchema({}), execute: ({ text }) => text });
  const calling = (it) => async (args) => {
    const call = { toolCallId: crypto.randomUUID(), messages: [] };
    await it.needsApproval?.(args, call);
    return it.execute(args, call);
  };
  const guarded = calling(guardTools(ledger, { echo }, { mandate }).echo);
  return [{ name: "AI SDK", bare: calling(echo), guarded }];
}
