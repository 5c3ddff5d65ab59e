import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { denial, mandat, PAYMENT, ROOT, refusal, scene } from "./scene.js";

async function server(options) {
  const { org, ledger } = await scene();
  const payer = await ledger.issue(org, ROOT, { audiences: ["bank"] });
  const gate = ledger.withAudience("bank");
  const pay = gate.guard("pay", { ...PAYMENT, ...options }, ({ euros }) => euros);
  const sign = (args, intent) => payer.envelope("pay", args, { audience: "bank", ...intent });
  return { gate, payer, pay, sign };
}

test("an envelope allows the call that it was signed for, once", async () => {
  const { payer, pay, sign } = await server();
  const envelope = sign({ euros: 30 });
  assert.deepEqual(Object.keys(envelope), ["chain", "proof"]);
  await assert.rejects(pay({ euros: 31 }, { envelope }), mandat.Denied);
  assert.equal(await pay({ euros: 30 }, { envelope }), 30);
  await assert.rejects(pay({ euros: 30 }, { envelope }), mandat.Denied);
  assert.equal((await payer.balance()).budget.spent, "30");
});

test("a caller with no envelope, or with junk, never gets the server's own mandate", async () => {
  const { payer, pay } = await server();
  await payer.run(async () => {
    await assert.rejects(pay({ euros: 1 }, { envelope: undefined }), denial("MANDATE_MISSING"));
    for (const envelope of [null, 7, "text", [], {}, { chain: 1, proof: 2 }]) {
      await assert.rejects(pay({ euros: 1 }, { envelope }), mandat.Denied);
    }
  });
  await assert.rejects(pay({ euros: 1 }, { mandate: payer, envelope: {} }), refusal("MALFORMED"));
});

test("a server that needs its gateway runs only what the gateway reserved", async () => {
  const { gate, pay, sign } = await server({ needsGateway: true });
  const args = { euros: 30 };
  const envelope = sign(args);
  await assert.rejects(pay(args, { envelope }), denial("GATEWAY_REQUIRED"));
  const facts = new mandat.Mapping(PAYMENT).facts(args);
  const { reservation } = await gate.authorize({ ...envelope, action: "pay", args, facts });
  assert.equal(await pay(args, { envelope: { ...envelope, reservation } }), 30);
  assert.equal((await gate.reservation(reservation)).state, "committed");
});

test("an envelope that lacks approval is answered at once, since its proof cannot be used again", async () => {
  const { org, ledger } = await scene();
  const approval = [{ actions: "any", approvers: [mandat.Key.generate()], required: 1 }];
  const payer = await ledger.issue(org, ROOT, { approval });
  const pay = ledger.guard("pay", { ...PAYMENT, waitForApproval: 5 }, assert.fail);
  const envelope = payer.envelope("pay", { euros: 1 }, { audience: ledger.audience });
  await assert.rejects(pay({ euros: 1 }, { envelope }), mandat.ApprovalRequired);
});

test("a request's body is read as bytes", () => {
  const request = { method: "POST", target: "/orders?plant=7" };
  const json = { contentType: "application/json", body: new TextEncoder().encode('{"sku":"é"}') };
  const bare = { method: "POST", path: "/orders", query: { plant: "7" } };
  assert.deepEqual(mandat.httpArgs(request), bare);
  assert.deepEqual(mandat.httpArgs({ ...request, ...json }), { ...bare, body: { sku: "é" } });
  const body = new Uint8Array([1, 0xff, 0xfe, 0, 2]).subarray(1, 4);
  const hash = createHash("sha256").update(body).digest("hex");
  assert.equal(mandat.httpArgs({ ...request, body }).body_digest, `sha256:${hash}`);
  assert.throws(() => mandat.httpArgs({ ...request, ...json, body }), refusal("MALFORMED"));
  assert.throws(() => mandat.httpArgs({ ...request, body: "text" }), refusal("MALFORMED"));
});
