// The procurement example as four agents in the AI SDK. It needs `ai` and `zod`, and Node 22.

import { generateText, stepCountIs, tool } from "ai";
import { Key, Ledger, Mandate } from "mandat";
import { guardTools } from "mandat/ai";
import { z } from "zod";
import { scripted } from "./scripted-model.mjs";
import { quote } from "./shop.mjs";

const org = Key.generate();
const ledger = Ledger.memory({ roots: [org] });
const procurement = await ledger.issue(org, new URL("procurement.json", import.meta.url));

// Every agent has the same tools. Its mandate alone says which it sees, and what it may do with them.
const inquiry = z.object({ supplier: z.string() });
const shop = {
  search: tool({ inputSchema: inquiry, execute: () => ["TS-200"] }),
  requestOffer: tool({ inputSchema: inquiry, execute: () => "840 EUR each" }),
  order: tool({
    inputSchema: inquiry.extend({ sku: z.string(), plant: z.int(), quantity: z.int().positive() }),
    execute: ({ sku, quantity }) => `ordered ${quantity} × ${sku}`,
  }),
};
const asking = {
  resource: "category:industrial-sensors",
  counterparty: "supplier:{supplier}",
  readOnly: true,
};
const guards = {
  search: { action: "catalog.search", ...asking },
  requestOffer: { action: "offer.request", ...asking },
  order: { action: "order.create", facts: quote },
};

// The negotiator may pass ordering on to one key, and may not order itself.
const orderingKey = Key.generate();
const terms = {
  research: { subject: "agent:research", actions: ["catalog.search"], maxBudget: 0 },
  negotiation: {
    subject: "agent:negotiation",
    actions: ["offer.request", "order.create"],
    delegateOnly: { actions: ["order.create"], to: [orderingKey] },
    counterparties: ["supplier:A", "supplier:B"],
    ttl: "2h",
  },
  ordering: {
    subject: "agent:ordering",
    holder: orderingKey,
    actions: ["order.create"],
    counterparties: ["supplier:B"],
    resources: ["category:industrial-sensors/product:TS-200"],
    destinations: ["plant:7"],
    maxBudget: "4200.00",
    maxUses: 1,
  },
};
const reports = { procurement: ["research", "negotiation"], negotiation: ["ordering"] };

// Put real models here. The ordering agent's tries three things that it must not do.
const sensors = { sku: "TS-200", supplier: "B", plant: 7, quantity: 5 };
const models = {
  procurement: scripted(
    [
      ["research", { task: "Find a temperature sensor." }],
      ["negotiation", { task: "Buy five TS-200." }],
    ],
    "Five sensors are on their way.",
  ),
  research: scripted([["search", { supplier: "B" }]], "B has the TS-200."),
  negotiation: scripted(
    [
      ["requestOffer", { supplier: "B" }],
      ["ordering", { task: "Order five TS-200 from B." }],
    ],
    "Bought from B.",
  ),
  ordering: scripted(
    [{ ...sensors, supplier: "C" }, { ...sensors, plant: 9 }, sensors, sensors].map((order) => [
      "order",
      order,
    ]),
    "Ordered once.",
  ),
};

async function agent(name, prompt) {
  const [all, subagents] = [{ ...shop }, {}];
  for (const report of reports[name] ?? []) {
    const inputSchema = z.object({ task: z.string() });
    all[report] = tool({ inputSchema, execute: ({ task }) => agent(report, task) });
    subagents[report] = terms[report];
  }
  const onDecision = ({ effect, reasonCodes }, { tool }) =>
    console.log(`${name} calls ${tool}: ${reasonCodes.join(", ") || effect}`);

  const tools = guardTools(ledger, all, { tools: guards, subagents, onDecision });
  console.log(`${Mandate.current().subject} sees ${Object.keys(tools).join(", ")}`);
  return (await generateText({ model: models[name], tools, prompt, stopWhen: stepCountIs(9) }))
    .text;
}

console.log(await procurement.run(() => agent("procurement", "Plant 7 needs five sensors.")));
console.log(`${(await procurement.balance()).budget.available} EUR left`);
