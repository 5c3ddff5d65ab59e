// What every runtime must do. It uses nothing but the package, so that it runs anywhere.

import { Denied, engine, Key, Ledger } from "mandat";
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
    testing: testLedger({ roots: [org], clock: new TestClock() }) instanceof Ledger,
  };
}
