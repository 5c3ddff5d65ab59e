// Only compiled: each expected error proves that a guard keeps its tool's types.

import { Key, Ledger } from "mandat";

const ledger = Ledger.memory({ roots: [Key.generate()] });

const order = ledger.guard(
  "order.create",
  { facts: ({ quantity }) => ({ amount: quantity }), finalAmount: ({ total }) => total },
  async (args: { quantity: number }) => ({ total: `${args.quantity}` }),
);
export const total: string = (await order({ quantity: 1 })).total;
// @ts-expect-error: the arguments keep their type
await order({ quantity: "1" });
// @ts-expect-error: so does the result
export const wrong: number = await order({ quantity: 1 });
// @ts-expect-error: an option is misspelt
await order({ quantity: 1 }, { idempotency_key: "a" });

export const bare: number = await ledger.guard("ping", { readOnly: true }, () => 1)();

// @ts-expect-error: a limit is misspelt
await ledger.issue(Key.generate(), { subject: "a", maxBudgt: 1 });

export const complete = ledger.guard(
  "llm.complete",
  {
    usage: { tokens: "{most}" },
    state: async ({ most }, { signal }) => ({
      attributes: { large: most > 9 },
      version: `${signal}`,
    }),
    finalUsage: ({ tokens }) => ({ tokens }),
    before: { notify: (obligation, { most }) => [obligation.type, most.toFixed()] },
    after: { shorten: (_, result) => ({ ...result, text: result.text.slice(1) }) },
  },
  async (args: { most: number }) => ({ text: "", tokens: args.most }),
);
// @ts-expect-error: a handler must give the result back
ledger.guard("ping", { after: { log: () => {} } }, (): number => 1);
// @ts-expect-error: a state's attributes are not the state
ledger.guard("ping", { state: () => ({ region: "eu" }) }, () => 1);

// Handlers see a stream's items, and the caller gets an iterator of them.
const counting = ledger.guard("count", { finalAmount: (last) => last.cost }, async function* () {
  yield { cost: 1 };
});
(await counting()) satisfies AsyncIterableIterator<{ cost: number }>;
