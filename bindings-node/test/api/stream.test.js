import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";
import { governed, hang, mandat, PAYMENT, scene } from "./scene.js";

const states = async (ledger) => (await ledger.unsettled()).map(({ state }) => state);
const budget = async (mandate) => (await mandate.balance()).budget;
const obliged = (...obligations) =>
  governed({
    tools: { pay: { risk: "write" } },
    rules: [{ name: "careful", risk: "write", effect: "oblige", obligations }],
  });

function start({ ledger, payer }, tool, options, attempt) {
  const guarded = ledger.guard("pay", { ...PAYMENT, ...options }, tool);
  return guarded({ euros: 30 }, { mandate: payer, ...attempt });
}

async function all(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

async function* counting() {
  yield* [1, 2];
}

test("a stream is committed when it ends, at the cost that its last item gives", async () => {
  for (const tool of [counting, () => Readable.from([1, 2]), () => ReadableStream.from([1, 2])]) {
    const it = await scene();
    const stream = await start(it, tool, { finalAmount: (last) => last });
    assert.equal((await stream.next()).value, 1);
    assert.deepEqual(await states(it.ledger), ["dispatched"]);
    assert.deepEqual(await all(stream), [2]);
    assert.deepEqual([await states(it.ledger), (await budget(it.payer)).spent], [[], "2"]);
  }
});

test("a stream that fails is held, and releaseOn counts only before its first item", async () => {
  for (const [items, expected] of [
    [[], []],
    [[1], ["held"]],
  ]) {
    const it = await scene();
    async function* tool() {
      yield* items;
      throw new RangeError();
    }
    await assert.rejects(all(await start(it, tool, { releaseOn: RangeError })), RangeError);
    assert.deepEqual([await states(it.ledger), (await budget(it.payer)).spent], [expected, "0"]);
  }
});

test("a stream that is left is held and closed, also before its first item", async () => {
  for (const reads of [0, 1]) {
    const it = await scene();
    const closed = [];
    const source = new ReadableStream({
      pull: (controller) => controller.enqueue(1),
      cancel: () => closed.push(true),
    });
    const stream = await start(it, () => source, { releaseOn: () => true });
    if (reads) await stream.next();
    await stream.return();
    assert.deepEqual([await states(it.ledger), closed], [["held"], [true]]);
    assert.equal((await stream.next()).done, true);
  }
});

test("an abort holds a stream, whether or not anyone is reading it", async () => {
  for (const isRead of [true, false]) {
    const [it, controller] = [await scene(), new AbortController()];
    async function* tool() {
      yield await hang();
    }
    const stream = await start(it, tool, {}, { signal: controller.signal });
    const waiting = isRead && stream.next();
    await new Promise(setImmediate);
    controller.abort();
    assert.deepEqual(await states(it.ledger), ["held"]);
    await assert.rejects(waiting || stream.next(), { name: "AbortError" });
  }
});

test("obligations apply to each item, and one that fails holds the call", async () => {
  const it = await obliged({ type: "redact", fields: ["iban"] });
  async function* tool() {
    yield* [{ iban: "DE02" }, { iban: "DE03" }, new Map()];
  }
  const stream = await start(it, tool);
  assert.deepEqual((await stream.next()).value, { iban: null });
  assert.deepEqual((await stream.next()).value, { iban: null });
  await assert.rejects(stream.next(), mandat.ObligationFailed);
  assert.deepEqual(await states(it.ledger), ["held"]);
});

test("a time limit is for the whole stream", async () => {
  const it = await obliged({ type: "time_limit", seconds: 1 });
  let signal;
  async function* endless(_, run) {
    signal = run.signal;
    for (;;) yield await new Promise((resolve) => setTimeout(resolve, 20));
  }
  await assert.rejects(all(await start(it, endless)), mandat.ObligationFailed);
  assert.deepEqual([await states(it.ledger), signal.aborted], [["held"], true]);
});

test("a stream's own calls are under its mandate, whoever reads it", async () => {
  const it = await scene();
  const other = await it.payer.delegate("agent:other", { maxBudget: 10 });
  async function* tool() {
    yield await it.pay({ euros: 5 });
  }
  const stream = await start(it, tool);
  await other.run(() => all(stream));
  assert.equal((await budget(other)).spent, "0");
  assert.equal((await budget(it.payer)).spent, "35");
});

test("a stream whose end cannot be committed says so", async () => {
  const it = await scene();
  const stream = await start(it, counting);
  await it.ledger.close();
  await assert.rejects(all(stream), mandat.Unsettled);
});
