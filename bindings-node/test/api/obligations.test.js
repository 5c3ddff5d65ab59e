import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { denial, governed, hang, mandat, PAYMENT } from "./scene.js";

const REDACT = { type: "redact", fields: ["card.number", "total"] };
const NOTIFY = { type: "notify", chat_room: "finance" };

/** Guards a tool under these obligations, and calls it once. */
async function obliged(obligations, options, tool, attempt = {}) {
  const rules = [{ name: "duties", actions: "any", effect: "oblige", obligations }];
  const { ledger, payer } = await governed({ rules });
  const pay = ledger.guard("pay", { ...PAYMENT, ...options }, tool);
  const paid = pay({ euros: 10 }, { mandate: payer, ...attempt });
  const ended = await paid.catch((error) => error);
  return { ledger, payer, ended };
}

async function assertUnmet({ ledger, ended }, ran, state) {
  assert.ok(ended instanceof mandat.ObligationFailed && !(ended instanceof mandat.Denied), ended);
  assert.deepEqual([ended.reasonCodes, ended.ran], [["OBLIGATION_FAILED"], ran]);
  assert.equal((await ledger.reservation(ended.reservation)).state, state);
  assert.doesNotMatch(inspect(ended, { showHidden: true, depth: 9 }), /secret/);
}

const broken = () => {
  throw new Error("secret");
};

test("redaction leaves the rest as it was, and the cost is read before it", async () => {
  const kept = { at: new Date(0), count: 5n, snake_case: true };
  const result = { total: 4, orders: [{ Card: { number: "secret", ...kept } }] };
  const { payer, ended } = await obliged([REDACT], { finalAmount: (it) => it.total }, () => result);
  assert.deepEqual(ended, { total: null, orders: [{ Card: { number: null, ...kept } }] });
  assert.equal((await payer.balance()).budget.spent, "4");
  assert.equal(result.total, 4);
});

test("a result that cannot be redacted is withheld, and no result needs no redaction", async () => {
  for (const result of ["secret", new Map([["total", "secret"]]), { secret: new Set() }]) {
    await assertUnmet(await obliged([REDACT], {}, () => result), true, "committed");
  }
  assert.equal((await obliged([REDACT], {}, () => {})).ended, undefined);
});

test("an unsettled call carries only the redacted result", async () => {
  const { ended } = await obliged([REDACT], { finalAmount: broken }, () => ({ total: "secret" }));
  assert.ok(ended instanceof mandat.Unsettled);
  assert.deepEqual(ended.result, { total: null });
});

test("the shortest time limit aborts the tool's signal, and holds the call", async () => {
  const limits = [3600, 0.01].map((seconds) => ({ type: "time_limit", seconds }));
  let seen;
  const heeding = (_, { signal }) => {
    seen = signal;
    return sleep(3_600_000, 0, { signal });
  };
  await assertUnmet(await obliged(limits, { releaseOn: () => true }, heeding), true, "held");
  assert.equal(seen.reason.name, "TimeoutError");
  await assertUnmet(await obliged(limits, {}, hang), true, "held");
});

test("within its time limit a tool returns, and hears the caller's abort", async () => {
  const controller = new AbortController();
  const tool = (_, { signal }) => {
    controller.abort("enough");
    return signal.reason;
  };
  const limit = { type: "time_limit", seconds: 3600 };
  assert.equal((await obliged([limit], {}, tool, { signal: controller.signal })).ended, "enough");
});

test("handlers of your own run before the tool and on its result", async () => {
  const seen = [];
  const notify = async (obligation, args) => {
    seen.push(obligation, args.euros);
    args.euros = 99;
  };
  const after = { notify: async ({ chat_room }, result) => `${result} for ${chat_room}` };
  const { ended } = await obliged([NOTIFY], { before: { notify }, after }, ({ euros }) => euros);
  assert.deepEqual([seen, ended], [[NOTIFY, 10], "10 for finance"]);
});

test("a handler that fails stops the tool, or withholds its result", async () => {
  const handlers = { notify: broken };
  await assertUnmet(await obliged([NOTIFY], { before: handlers }, assert.fail), false, "released");
  await assertUnmet(
    await obliged([NOTIFY], { after: handlers }, () => "secret"),
    true,
    "committed",
  );
});

test("an obligation with no handler denies the call", async () => {
  for (const type of ["notify", "constructor"]) {
    denial("OBLIGATION_UNSUPPORTED")((await obliged([{ type }], { after: {} }, assert.fail)).ended);
  }
});
