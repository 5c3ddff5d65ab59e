// What every runtime must do. It uses nothing but the package, so that it runs anywhere.

import { Denied, engine, Key, Ledger, signBundle } from "mandat";
import { guardTools } from "mandat/ai";
import { TestClock, testLedger } from "mandat/testing";

export const PAYMENT = { amount: "{euros}", currency: "EUR" };
export const ROOT = {
  subject: "payer",
  sponsor: "finance",
  ttl: "1h",
  actions: ["pay"],
  currency: "EUR",
  maxBudget: 100,
};

export async function outcome(work) {
  try {
    await work();
    return "done";
  } catch (error) {
    return `${error instanceof Denied ? "denied" : "error"} ${error.reasonCodes ?? error}`;
  }
}

/** The outcome of opening each path, with a mandate for one folder. */
export async function opening(under, paths) {
  const org = Key.generate();
  const ledger = Ledger.memory({ roots: [org] });
  const mandate = await ledger.issue(org, { ...ROOT, args: { pay: { path: { under } } } });
  const open = ledger.guard("pay", { readOnly: true }, () => {});
  return Promise.all(paths.map((path) => outcome(() => open({ path }, { mandate }))));
}

/** What is left of a result, and what becomes of a tool and of a look-up that hang. */
async function obligations() {
  const org = Key.generate();
  const ledger = Ledger.memory({ roots: [org] });
  const duties = [
    { type: "redact", fields: ["card"] },
    { type: "time_limit", seconds: 0.5 },
  ];
  const rules = [{ name: "duties", actions: "any", effect: "oblige", obligations: duties }];
  await ledger.activatePolicy(await signBundle(org, { version: 1, rules }));
  const mandate = await ledger.issue(org, ROOT);
  const pay = (options, tool) =>
    ledger.guard("pay", { readOnly: true, ...options }, tool)({}, { mandate });
  const hang = () => new Promise(() => {});
  return [
    await pay({}, () => ({ card: "4111" })),
    await outcome(() => pay({}, hang)),
    await outcome(() => pay({ state: hang, stateTimeout: 0.01 }, hang)),
  ];
}

export async function checks() {
  const org = Key.generate();
  const ledger = Ledger.memory({ roots: [org] });
  const payer = await ledger.issue(org, ROOT);
  const [poor, rich] = await Promise.all(
    [1, 50].map((maxBudget) => payer.delegate("child", { maxBudget })),
  );
  const pay = ledger.guard("pay", PAYMENT, () => {});
  const payLater = () =>
    new Promise((resolve) => setTimeout(resolve, 5)).then(() => pay({ euros: 10 }));
  const options = { mandate: rich, tools: { pay: PAYMENT } };
  const { execute } = guardTools(ledger, { pay: { execute() {} } }, options).pay;
  const byModel = () => outcome(() => execute({ euros: 1 }, { toolCallId: "1" }));
  return {
    engine,
    explicit: [
      await outcome(() => pay({ euros: 10 }, { mandate: rich })),
      await outcome(() => pay({ euros: 10 }, { mandate: poor })),
    ],
    racing: await Promise.all(
      [() => poor.run(payLater), () => rich.run(payLater), payLater].map(outcome),
    ),
    misspelt: await outcome(() => payer.delegate("child", { maxBudgt: 1 })),
    file: await outcome(() => Ledger.open("ledger.db")),
    paths: await opening("reports", ["reports/new.csv", "reports2/new.csv"]),
    obligations: await obligations(),
    adapter: [await byModel(), await byModel()],
    testing: testLedger({ roots: [org], clock: new TestClock() }) instanceof Ledger,
  };
}
