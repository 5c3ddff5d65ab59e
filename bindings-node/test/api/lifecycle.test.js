import assert from "node:assert/strict";
import { test } from "node:test";
import { caught, denial, mandat, ROOT, scene, testing } from "./scene.js";

async function onClock() {
  const clock = new testing.TestClock();
  return { clock, ...(await scene((options) => testing.testLedger({ ...options, clock }))) };
}

test("a renewal has new times, the same holder and what was left", async () => {
  const { clock, org, ledger, payer, pay } = await onClock();
  const child = await payer.delegate("child", { maxBudget: 10 });
  await pay({ euros: 6 }, { mandate: child });
  const root = await ledger.renew(org, payer, { ttl: "8h" });
  const mandate = await root.renew(child, { ttl: "8h", constraints: { maxUnitPrice: "any" } });
  clock.advance(2 * 3600);
  await assert.rejects(pay({ euros: 1 }, { mandate: child }), denial("EXPIRED"));
  await assert.rejects(pay({ euros: 5 }, { mandate }), denial("BUDGET_EXCEEDED"));
  await pay({ euros: 4 }, { mandate });
});

test("a mandate that is held elsewhere is renewed by its chain", async () => {
  const { org, ledger, payer, pay } = await scene();
  assert.equal((await ledger.renew(org, payer.chain, { ttl: "2h" })).proofKey, payer.proofKey);
  const child = await payer.share("child", { maxBudget: 10 });
  const holder = mandat.Key.generate();
  const mandate = await payer.renew(child.chain, { ttl: "1h", holder, share: true });
  await pay({ euros: 1 }, { mandate });
  assert.equal((await payer.balance()).budget.available, "99");
});

test("a rotated key is trusted until its overlap ends", async () => {
  const { clock, org, ledger, payer, pay } = await onClock();
  const next = mandat.Key.generate();
  assert.equal(await ledger.rotateRoot(org, next, "10m"), clock.now + 600);
  const mandate = await ledger.renew(next, payer, { ttl: "1h" });
  await pay({ euros: 1 }, { mandate: payer });
  clock.advance(600);
  await assert.rejects(pay({ euros: 1 }, { mandate: payer }), denial("ROOT_UNTRUSTED"));
  await pay({ euros: 1 }, { mandate });
});

test("a block stops a principal or a registered agent, and can be lifted", async () => {
  const { ledger, payer, pay } = await scene();
  await ledger.registerAgent(payer.subject, [payer.proofKey], { version: "1.2" });
  assert.deepEqual(await ledger.agents(), [
    { subject: payer.subject, keys: [payer.proofKey], version: "1.2" },
  ]);
  const mandate = await payer.share("child");
  for (const name of [ROOT.sponsor, payer.subject]) {
    await ledger.block(name);
    const { decision } = await caught(pay({ euros: 1 }, { mandate }));
    assert.deepEqual(decision.reasonCodes, ["PRINCIPAL_BLOCKED"]);
    assert.deepEqual(decision.agentsAbove, [{ id: payer.subject, version: "1.2" }]);
    await ledger.unblock(name);
    await pay({ euros: 1 }, { mandate });
  }
});
