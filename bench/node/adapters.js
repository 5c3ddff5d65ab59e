// What each adapter adds to a call. `node adapters.js [NAME…]` times only those.
//
// Each file in adapters/ exports `pairs({ ledger, mandate, audience, load })`, which gives a list
// of { name, bare, guarded }: the same call of the tool `echo` on `{ text }`, without and with Mandat.

import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { load } from "../../bindings-node/scripts/load.js";

const SIZES = [
  { text: "x".repeat(100), rounds: 21, calls: 50 },
  { text: "x".repeat(10_000_000), rounds: 5, calls: 1 },
];
const WARM_UP = 2;

const { Key, Ledger } = await load("mandat");
const org = Key.generate();
const audience = "bench";
const ledger = Ledger.memory({ roots: [org] }).withAudience(audience);
const terms = { subject: "agent", sponsor: "team", ttl: "1h", actions: ["echo"] };
const mandate = await ledger.issue(org, terms, { audiences: [audience] });

async function microsEach(call, { text, calls }) {
  const start = performance.now();
  for (let count = 0; count < calls; count++) await call({ text });
  return ((performance.now() - start) * 1000) / calls;
}

const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];

async function cells({ bare, guarded }, size) {
  const [without, added] = [[], []];
  for (let round = -WARM_UP; round < size.rounds; round++) {
    const [before, after] = [await microsEach(bare, size), await microsEach(guarded, size)];
    if (round < 0) continue;
    without.push(before);
    added.push(after - before);
  }
  return [without, added].map((times) => `${median(times).toFixed(0)} µs`).join(" | ");
}

const all = readdirSync(new URL("adapters", import.meta.url)).map((file) => file.slice(0, -3));
console.log(`\nCPU: ${cpus()[0]?.model}. Node ${process.version}. A memory ledger.\n`);
console.log("| adapter | small, bare | added | 10 MB, bare | added |\n|---|--:|--:|--:|--:|");
for (const name of process.argv.length > 2 ? process.argv.slice(2) : all) {
  const { pairs } = await import(`./adapters/${name}.js`);
  for (const pair of await pairs({ ledger, mandate, audience, load })) {
    const row = [pair.name];
    for (const size of SIZES) row.push(await cells(pair, size));
    console.log(`| ${row.join(" | ")} |`);
  }
}
