import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { test } from "node:test";

test("the procurement agents buy once, and nothing else", () => {
  // Inside the package, so that it finds that and the AI SDK by name.
  cpSync("../examples/typescript", "generated/examples", { recursive: true });
  const program = ["generated/examples/procurement-agents.mjs"];
  const lines = execFileSync(process.execPath, program, { encoding: "utf8" }).trimEnd().split("\n");
  assert.deepEqual(lines, [
    "agent:procurement sees search, requestOffer, order, research, negotiation",
    "agent:research sees search",
    "research calls search: allow",
    "agent:negotiation sees requestOffer, ordering",
    "negotiation calls requestOffer: allow",
    "agent:ordering sees order",
    "ordering calls order: COUNTERPARTY_NOT_ALLOWED",
    "ordering calls order: DESTINATION_NOT_ALLOWED",
    "ordering calls order: allow",
    "ordering calls order: BUDGET_EXCEEDED, USES_EXHAUSTED",
    "Five sensors are on their way.",
    "5800 EUR left",
  ]);
});
