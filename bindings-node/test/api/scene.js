// The package on the engine under test, and a small organisation.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const wanted = process.env.MANDAT_ENGINE ?? "native";
export const entry = wanted === "wasm" ? "mandat/wasm" : "mandat";
export const mandat = await import(entry);
export const testing = await import(`${entry}/testing`);
assert.equal(mandat.engine, wanted);

export const PAYMENT = { amount: "{euros}", currency: "EUR" };
export const ROOT = {
  subject: "agent:payer",
  sponsor: "team:finance",
  ttl: "1h",
  actions: ["pay"],
  currency: "EUR",
  maxBudget: 100,
};

export async function scene(create = (options) => mandat.Ledger.memory(options)) {
  const org = mandat.Key.generate();
  const ledger = await create({ roots: [org] });
  const payer = await ledger.issue(org, ROOT);
  const pay = ledger.guard("pay", PAYMENT, (args) => args);
  return { org, ledger, payer, pay };
}

/** The same, under a bundle with these fields. */
export async function governed(fields) {
  const made = await scene();
  const signed = await mandat.signBundle(made.org, { version: 1, ...fields });
  const { acknowledge } = await made.ledger.diffPolicy(signed);
  await made.ledger.activatePolicy(signed, { acknowledge });
  return { ...made, signed };
}

export const hang = () => new Promise(() => {});

export const caught = (promise) =>
  promise.then(
    () => assert.fail("it was not refused"),
    (error) => error,
  );

export function callOf(mandate, args, intent) {
  const facts = new mandat.Mapping(PAYMENT).facts(args);
  return {
    chain: mandate.chain,
    proof: mandate.prove("pay", args, intent),
    action: "pay",
    args,
    facts,
  };
}

/** For assert.throws and assert.rejects. */
export function refusal(reasonCodes, type = mandat.MandatError) {
  return (error) => {
    assert.ok(error instanceof type, error);
    assert.deepEqual(error.reasonCodes, [reasonCodes].flat());
    return true;
  };
}

export const denial = (reasonCodes) => refusal(reasonCodes, mandat.Denied);

export function folder(t) {
  const path = mkdtempSync(join(tmpdir(), "mandat-"));
  t.after(() => rmSync(path, { recursive: true, force: true }));
  return path;
}
