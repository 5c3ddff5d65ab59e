import assert from "node:assert/strict";
import { test } from "node:test";
import { MapStore } from "./map-store.js";
import { denial, governed, hang, mandat, PAYMENT, refusal, scene } from "./scene.js";

test("an observing handle records a denial and runs the tool, while the ledger enforces", async () => {
  const { ledger, payer, pay } = await scene();
  const observer = ledger.observing("agent:payer");
  assert.deepEqual([observer.isObserving, ledger.isObserving], [true, false]);
  assert.equal(
    await observer.guard("pay", PAYMENT, () => 1)({ euros: 101 }, { mandate: payer }),
    1,
  );
  const { decision } = (await ledger.events()).findLast(({ event }) => event === "decided");
  assert.deepEqual([decision.effect, decision.observed], ["deny", true]);
  await assert.rejects(pay({ euros: 101 }, { mandate: payer }), denial("BUDGET_EXCEEDED"));
  assert.throws(() => ledger.observing(), refusal("MALFORMED"));
});

test("nothing blocks an observed tool, or changes its result", async () => {
  const obligations = [{ type: "redact", fields: ["euros"] }];
  const rules = [{ name: "hide", actions: "any", effect: "oblige", obligations }];
  const { ledger, payer } = await governed({ rules });
  const observer = ledger.observing("agent:payer");
  const fails = () => assert.fail();
  for (const [options, args] of [
    [{}, { euros: 1 }],
    [{}, { euros: 1, file: new Map() }],
    [{ facts: fails }, { euros: 1 }],
    [{ state: hang, stateTimeout: 0.01 }, { euros: 1 }],
    [{ finalAmount: fails }, { euros: 1 }],
  ]) {
    const pay = observer.guard("pay", { ...PAYMENT, ...options }, (args) => args);
    assert.deepEqual(await pay(args, { mandate: payer }), args);
  }
  const stream = new ReadableStream();
  assert.equal(await observer.guard("pay", PAYMENT, () => stream)({ euros: 2 }), stream);
});

test("nor does a ledger that is broken or closed", async () => {
  const store = new MapStore();
  const { ledger, payer } = await scene((options) => mandat.Ledger.create(store, options));
  const guarded = ledger.observing("agent").guard("pay", PAYMENT, (_, run) => run.reservation);
  const pay = () => guarded({ euros: 1 }, { mandate: payer });
  store.failing = "begin";
  const reservations = [await pay()];
  await ledger.close();
  reservations.push(await pay(), await pay());
  assert.equal(new Set(reservations).size, 3);
  for (const reservation of reservations) assert.match(reservation, /^res_[0-9a-f]{32}$/);
});

test("a suggested draft covers what was seen with no mandate, and no more", async () => {
  const { org, ledger } = await scene();
  const options = {
    ...PAYMENT,
    facts: ({ to }) => ({ counterparty: to }),
    state: () => ({ attributes: { data_region: "eu" } }),
  };
  const calls = [
    { euros: 5, to: "A" },
    { euros: 7, to: "B" },
  ];
  const observed = ledger.observing("agent:new").guard("pay", options, () => {});
  for (const args of calls) await observed(args);
  const { draft, calls: count } = await ledger.suggest("agent:new");
  assert.deepEqual(
    [count, draft.counterparties, draft.constraints.max_budget],
    [2, ["A", "B"], "12"],
  );
  assert.deepEqual(Object.keys(draft.constraints.attributes), ["data_region"]);

  const mandate = await ledger.issue(org, draft, { sponsor: "team", ttl: "1h" });
  const pay = ledger.guard("pay", options, () => {});
  await assert.rejects(pay({ euros: 1, to: "C" }, { mandate }), denial("COUNTERPARTY_NOT_ALLOWED"));
  for (const args of calls) await pay(args, { mandate });
});
