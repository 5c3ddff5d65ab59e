import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { mandat, scene } from "./scene.js";

setFlagsFromString("--expose-gc");
const gc = runInNewContext("gc");

async function collect() {
  gc();
  await sleep(20);
}

test("what was collected gives its memory back", async () => {
  const resource = Array.from({ length: 1000 }, (_, n) => `${n}`.padEnd(200, "x"));
  const waste = async (rounds) => {
    for (let round = 0; round < rounds; round++) {
      for (let n = 0; n < 20; n++) new mandat.Mapping({ resource });
      await collect();
    }
    return process.memoryUsage.rss();
  };
  const before = await waste(5);
  // If none were freed, these would take 100 MB.
  assert.ok((await waste(25)) - before < 40e6);
});

test("a mandate outlives the ledger object and the key that made it", async () => {
  const { payer } = await scene();
  await collect();
  assert.equal(
    (await (await payer.delegate("child", { maxBudget: 1 })).balance()).budget.available,
    "1",
  );
});
