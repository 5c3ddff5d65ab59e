// Times each row in interleaved rounds, so that a busy moment falls on all of them alike.

import { cpus } from "node:os";
import { biscuitRow } from "./biscuit-row.js";
import { cedarRow } from "./cedar-row.js";
import { mandatRows } from "./mandat-rows.js";

const [WARM_UP, ROUNDS, CALLS] = [10, 41, 100];

async function microsEach({ prepare, run }) {
  const inputs = Array.from({ length: CALLS }, () => prepare());
  const start = performance.now();
  for (const input of inputs) await run(input);
  return ((performance.now() - start) * 1000) / CALLS;
}

function compared(micros, baseline) {
  const [ratio, words] =
    micros <= baseline ? [baseline / micros, "as fast"] : [micros / baseline, "the time"];
  return `${ratio.toFixed(2)}x ${words}`;
}

const rows = [...(await mandatRows()), await biscuitRow(), await cedarRow()];
const samples = rows.map(() => []);
for (let round = -WARM_UP; round < ROUNDS; round++) {
  for (const [index, row] of rows.entries()) {
    const micros = await microsEach(row);
    if (round >= 0) samples[index].push(micros);
  }
}
const medians = samples.map((times) => times.sort((a, b) => a - b)[ROUNDS >> 1]);
const peers = medians.slice(-2);

console.log(`\nCPU: ${cpus()[0]?.model}. Node ${process.version}. A known chain of 3 links.`);
console.log(`Each time is the median of the means of ${ROUNDS} interleaved rounds.\n`);
console.log("| work | time | beside Biscuit | beside Cedar |\n|---|--:|--:|--:|");
for (const [index, micros] of medians.entries()) {
  const ratios = peers.map((peer) =>
    index < rows.length - peers.length ? compared(micros, peer) : "",
  );
  console.log(`| ${rows[index].name} | ${micros.toFixed(1)} µs | ${ratios.join(" | ")} |`);
}
