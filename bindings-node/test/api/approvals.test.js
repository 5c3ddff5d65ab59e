import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { caught, denial, mandat, PAYMENT, ROOT, refusal, scene } from "./scene.js";

const required = refusal("APPROVAL_REQUIRED", mandat.ApprovalRequired);

async function supervised(rule = {}) {
  const { org, ledger, pay } = await scene();
  const boss = mandat.Key.generate();
  const approval = [{ actions: "any", approvers: [boss], required: 1, ...rule }];
  return { ledger, pay, boss, mandate: await ledger.issue(org, { ...ROOT, approval }) };
}

async function firstRequest(ledger) {
  for (;;) {
    const [request] = await ledger.approvalRequests();
    if (request) return request;
    await sleep(5);
  }
}

test("an approver reads the call, and the retry picks the approval up once", async () => {
  const { ledger, pay, boss, mandate } = await supervised();
  const args = { euros: 5, to_whom: "secret", account: 2n ** 60n + 1n };
  await assert.rejects(pay(args, { mandate }), required);
  const request = await firstRequest(ledger);
  assert.deepEqual([request.args, request.needs[0].approvers], [args, [boss.public]]);
  assert.doesNotMatch(JSON.stringify(request) + inspect(request, { depth: 9 }), /secret/);
  assert.equal((await ledger.approve(boss, request)).status, "approved");
  await pay(args, { mandate });
  await assert.rejects(pay(args, { mandate }), required);
});

test("an approval that was signed with no ledger is handed in", async () => {
  const { ledger, pay, boss, mandate } = await supervised();
  const { decision } = await caught(pay({ euros: 5 }, { mandate }));
  await ledger.submitApproval(mandat.signApproval(boss, decision, { ttl: "1m" }));
  assert.deepEqual((await ledger.approvalRequest(decision.inputDigest)).approvedBy, [boss.public]);
  await pay({ euros: 5 }, { mandate });
});

test("small calls do not dodge a threshold on their total", async () => {
  const { pay, mandate } = await supervised({ aboveTotal: 10, per: "1d" });
  assert.equal(mandate.authority.approval[0].aboveTotal, "10");
  await pay({ euros: 6 }, { mandate });
  await assert.rejects(pay({ euros: 5 }, { mandate }), required);
});

test("a guard waits for the approval, and then looks its state up again", async () => {
  const { ledger, boss, mandate } = await supervised();
  let version = 0;
  const options = { ...PAYMENT, waitForApproval: 60, state: () => ({ version: ++version }) };
  const paid = ledger.guard("pay", options, (_, run) => run.reservation)({ euros: 5 }, { mandate });
  await ledger.approve(boss, await firstRequest(ledger));
  assert.equal((await ledger.reservation(await paid)).call.state.version, "2");
});

test("a rejection ends the wait", async () => {
  const { ledger, pay, mandate } = await supervised();
  const paid = pay({ euros: 5 }, { mandate, waitForApproval: Infinity });
  const { status, note, args } = await ledger.reject(await firstRequest(ledger), { note: "no" });
  assert.deepEqual([status, note, args], ["rejected", "no", undefined]);
  await assert.rejects(paid, denial("APPROVAL_REJECTED"));
});

test("so do its time running out, an abort, and closing the ledger", async () => {
  const { ledger, pay, mandate } = await supervised();
  const controller = new AbortController();
  const waiting = (more) => pay({ euros: 5 }, { mandate, waitForApproval: Infinity, ...more });
  const [aborted, closed] = [waiting({ signal: controller.signal }), waiting()];
  await assert.rejects(waiting({ waitForApproval: 0.02 }), required);
  controller.abort();
  await assert.rejects(aborted, { name: "AbortError" });
  await ledger.close();
  await assert.rejects(closed, refusal("LEDGER_UNAVAILABLE"));
});

test("an approval that goes with the call and one that is handed in count together", async () => {
  const approvers = [mandat.Key.generate(), mandat.Key.generate()];
  const { ledger, pay, mandate } = await supervised({ approvers, required: 2 });
  const { decision } = await caught(pay({ euros: 5 }, { mandate }));
  const approvals = [mandat.signApproval(approvers[0], decision)];
  const paid = pay({ euros: 5 }, { mandate, approvals, waitForApproval: 0.3 });
  await ledger.approve(approvers[1], decision);
  assert.deepEqual(await paid, { euros: 5 });
});

test("a time to wait must be a number of seconds", async () => {
  const { ledger, pay, mandate } = await supervised();
  for (const waitForApproval of ["5m", -1, Number.NaN, null]) {
    assert.throws(() => ledger.guard("pay", { waitForApproval }, () => {}), /number of seconds/);
    await assert.rejects(pay({ euros: 5 }, { mandate, waitForApproval }), /number of seconds/);
  }
});
