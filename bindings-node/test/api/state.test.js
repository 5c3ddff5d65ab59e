import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { caught, denial, entry, governed, hang, mandat, PAYMENT, scene } from "./scene.js";

const REGISTER = {
  name: "supplier-in-register",
  actions: "any",
  effect: "deny",
  unless: { attributes: { supplier_status: { equals: "active" } } },
};

test("a supplier that has left the register is denied, and the decision says on what", async () => {
  const { ledger, payer } = await governed({ rules: [REGISTER] });
  const register = new Map([["B", "active"]]);
  const state = async ({ supplier }) => ({
    attributes: { supplier_status: register.get(supplier) },
    version: "register-7",
  });
  const order = ledger.guard("pay", { ...PAYMENT, state }, () => {});
  await order({ euros: 1, supplier: "B" }, { mandate: payer });
  register.set("B", "removed");
  const { decision } = await caught(order({ euros: 1, supplier: "B" }, { mandate: payer }));
  assert.deepEqual(
    [decision.reasonCodes, decision.stateVersion, decision.principal, decision.risk],
    [["POLICY_DENIED"], "register-7", "team:finance", "critical"],
  );
  assert.equal(decision.policyDigest, (await ledger.activePolicy()).base.digest);
  const { call } = await ledger.explain(decision.id);
  assert.deepEqual(call.state.attributes, { supplier_status: "removed" });
});

test("a look-up that hangs, blocks, throws or gives nothing denies", async () => {
  const { ledger, payer } = await scene();
  let signal;
  const hanging = (_, options) => {
    signal = options.signal;
    return hang();
  };
  const blocking = () => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    return {};
  };
  for (const [state, stateTimeout, failed] of [
    [hanging, 0.01, "timeout"],
    [blocking, 0.01, "timeout"],
    [() => Promise.reject(new RangeError("secret")), 60, "RangeError"],
    [() => {}, 60, "nothing"],
  ]) {
    const pay = ledger.guard("pay", { ...PAYMENT, state, stateTimeout }, assert.fail);
    const error = await caught(pay({ euros: 1 }, { mandate: payer }));
    denial("STATE_UNKNOWN")(error);
    assert.deepEqual((await ledger.explain(error.decision.id)).call.state, { failed });
  }
  assert.equal(signal.reason.name, "TimeoutError");
});

test("policy can have people review a call whose look-up hangs", async () => {
  const boss = mandat.Key.generate();
  const risk = { critical: { on_unknown_state: { approvers: [boss], required: 1 } } };
  const { ledger, payer } = await governed({ rules: [REGISTER], risk });
  const pay = ledger.guard("pay", { ...PAYMENT, state: hang, stateTimeout: 0.01 }, () => "paid");
  const error = await caught(pay({ euros: 1 }, { mandate: payer }));
  assert.ok(error instanceof mandat.ApprovalRequired);
  await ledger.approve(boss, error.decision);
  assert.equal(await pay({ euros: 1 }, { mandate: payer }), "paid");
});

test("an abort reaches a look-up, and ends the call even if that ignores it", async () => {
  const { ledger, payer } = await scene();
  for (const name of ["facts", "state"]) {
    const controller = new AbortController();
    let seen;
    const lookUp = (_, { signal }) => {
      seen = signal;
      return hang();
    };
    const pay = ledger.guard("pay", { ...PAYMENT, [name]: lookUp }, assert.fail);
    const paid = pay({ euros: 1 }, { mandate: payer, signal: controller.signal });
    controller.abort();
    await assert.rejects(paid, { name: "AbortError" });
    assert.ok(seen.aborted);
  }
});

test("no look-up runs for a call with no mandate", async (t) => {
  const { ledger } = await scene();
  const lookUp = t.mock.fn(() => ({}));
  const pay = ledger.guard("pay", { facts: lookUp, state: lookUp }, assert.fail);
  await assert.rejects(pay({}), denial("MANDATE_MISSING"));
  assert.equal(lookUp.mock.callCount(), 0);
});

test("neither a deadline nor a look-up that hangs keeps the process alive", () => {
  const script = `const { Key, Ledger } = await import("${entry}");
    const read = (options) => Ledger.memory({ roots: [Key.generate()] }).observing("agent")
      .guard("read", options, () => console.log("ran"))();
    await read({ state: () => ({}), stateTimeout: 86400 });
    await read({ state: () => new Promise(() => {}), stateTimeout: 0.01 });`;
  const words = ["--input-type=module", "--eval", script];
  const options = { encoding: "utf8", timeout: 60_000 };
  assert.equal(execFileSync(process.execPath, words, options), "ran\nran\n");
});
