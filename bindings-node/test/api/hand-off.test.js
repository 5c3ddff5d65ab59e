import assert from "node:assert/strict";
import { test } from "node:test";
import { mandat, ROOT, scene, testing } from "./scene.js";

test("a hand-off has one child until that expires, and then another with the same key", async () => {
  const [clock, holder] = [new testing.TestClock(new Date("2030-01-01")), mandat.Key.generate()];
  const { org, ledger } = await scene(({ roots }) =>
    testing.testLedger({ id: "test-shop", roots, clock, seed: 1 }),
  );
  const parent = await ledger.issue(org, ROOT, { holder, maxDelegationDepth: 1 });
  const terms = { subject: "agent:child", maxBudget: 10, ttl: "1m", handOff: "run 1" };
  const first = await parent.delegate(terms);
  const elsewhere = await ledger.hold(parent.chain, holder);
  assert.equal((await elsewhere.delegate(terms)).chain, first.chain);
  assert.notEqual((await parent.delegate({ ...terms, handOff: "run 2" })).proofKey, first.proofKey);

  clock.advance(60);
  const later = await elsewhere.delegate(terms);
  assert.deepEqual([later.id === first.id, later.proofKey], [false, first.proofKey]);
  assert.equal((await parent.delegate(terms)).id, later.id);
});
