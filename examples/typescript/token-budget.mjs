// One budget of tokens for an agent and all its children.

import { Denied, Key, Ledger } from "mandat";

/** A pretend model. */
async function model({ prompt, maxTokens }) {
  return { text: `About ${prompt} …`, tokens: Math.min(300, maxTokens) };
}

const org = Key.generate();
const ledger = Ledger.memory({ roots: [org] });
const writer = await ledger.issue(org, {
  subject: "agent:writer",
  sponsor: "team:support",
  ttl: "8h",
  actions: ["llm.complete"],
  quotas: [
    { meter: "tokens", limit: 1200 },
    { meter: "uses", limit: 100, per: "1h" },
  ],
});

// A call reserves the most that it can take, and commits what it took.
const complete = ledger.guard(
  "llm.complete",
  { usage: { tokens: "{maxTokens}" }, finalUsage: ({ tokens }) => ({ tokens }) },
  model,
);

for (const prompt of ["refunds", "delivery", "warranty", "returns"]) {
  const mandate = await writer.share(`agent:${prompt}`); // a new child resets nothing
  try {
    await complete({ prompt, maxTokens: 500 }, { mandate });
    const { available } = (await writer.balance()).quotas.find(({ meter }) => meter === "tokens");
    console.log(`answered, ${available} tokens left`);
  } catch (error) {
    if (!(error instanceof Denied)) throw error;
    console.log(`denied: ${error.reasonCodes.join(", ")}`);
  }
}
