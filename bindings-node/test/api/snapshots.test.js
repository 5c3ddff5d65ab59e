import assert from "node:assert/strict";
import { test } from "node:test";
import { governed, mandat, ROOT, refusal, testing } from "./scene.js";

const { Key, Ledger } = mandat;

async function edge() {
  const tools = { search: { risk: "read", mapping: { read_only: true } } };
  const { org, ledger } = await governed({ tools });
  const signer = Key.generate();
  const agent = await ledger.issue(org, { ...ROOT, actions: ["search", "pay"] });
  const first = await ledger.snapshot(signer, { revocationsTtl: "1m", trustTtl: "10m" });
  const gate = Ledger.fromSnapshot(first, [signer]);
  const call = (action) => {
    const facts = { amount: null, unitPrice: null, destination: null };
    return { chain: agent.chain, proof: agent.prove(action, {}), action, args: {}, facts };
  };
  return { ledger, signer, agent, first, gate, call };
}

const reasons = async (gate, call) => (await gate.authorize(call)).reasonCodes;

test("a gate on a snapshot allows reads, once, and nothing else", async () => {
  const { gate, call, agent, first } = await edge();
  const search = call("search");
  assert.deepEqual(await reasons(gate, search), []);
  assert.deepEqual(await reasons(gate, search), ["REPLAY"]);
  assert.deepEqual(await reasons(gate, call("pay")), ["LEDGER_REQUIRED"]);
  assert.equal(await gate.guard("search", {}, () => "found")({}, { mandate: agent }), "found");
  await assert.rejects(gate.revoke(agent), refusal("LEDGER_REQUIRED"));
  assert.throws(() => Ledger.fromSnapshot(first, [Key.generate()]), mandat.MandatError);
});

test("a revocation reaches it with the next snapshot, and an earlier one is refused", async () => {
  const { ledger, signer, agent, first, gate, call } = await edge();
  await ledger.revoke(agent);
  await gate.refresh(await ledger.snapshot(signer));
  assert.deepEqual(await reasons(gate, call("search")), ["REVOKED"]);
  await assert.rejects(gate.refresh(first), refusal("SUPERSEDED"));
});

test("a snapshot goes stale", async () => {
  const { gate, call } = await edge();
  const clock = new testing.TestClock();
  const later = testing.withClock(gate, clock);
  clock.advance(61);
  assert.deepEqual(await reasons(later, call("search")), ["REVOCATION_STALE"]);
  clock.advance(600);
  assert.ok((await reasons(later, call("search"))).includes("TRUST_STALE"));
});
