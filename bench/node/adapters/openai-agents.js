// The hooks that the SDK runs for a call. Its own loop would drown them.

import assert from "node:assert/strict";

export async function pairs({ ledger, mandate, load }) {
  const [{ Agent, RunContext }, { z }] = [await load("@openai/agents"), await load("zod")];
  const { guardAgent, tool } = await load("mandat/openai-agents");
  const parameters = z.object({ text: z.string() });
  const echo = tool({ name: "echo", description: "", parameters, execute: ({ text }) => text });
  const [agent, context] = [new Agent({ name: "agent", tools: [echo] }), new RunContext()];
  const calling = (it) => async (args) => {
    const callId = crypto.randomUUID();
    await it.isEnabled(context, agent);
    await it.needsApproval(context, args, callId);
    const result = await it.invoke(context, JSON.stringify(args), { toolCall: { callId } });
    assert.equal(result.length, args.text.length);
  };
  const guarded = calling(guardAgent(ledger, agent).tools[0]);
  return [
    {
      name: "OpenAI Agents",
      bare: calling(echo),
      guarded: (args) => mandate.run(() => guarded(args)),
    },
  ];
}
