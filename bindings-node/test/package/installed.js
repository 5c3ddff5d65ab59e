// The tarball, installed as a user would: outside the checkout.

import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

export const inRepository = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

export function install() {
  const tarball = process.env.MANDAT_TARBALL;
  if (!tarball) throw new Error("MANDAT_TARBALL is not set: run `cargo xtask test node`");
  const project = mkdtempSync(join(tmpdir(), "mandat-"));
  after(() => rmSync(project, { recursive: true, force: true }));
  writeFileSync(join(project, "package.json"), '{ "type": "module", "private": true }');
  execFileSync("npm", ["install", "--offline", "--no-audit", "--no-fund", tarball], {
    cwd: project,
  });
  for (const folder of ["examples/typescript", "bindings-node/test/runtimes"]) {
    cpSync(inRepository(folder), project, { recursive: true });
  }
  return project;
}

export function output(project, program, ...words) {
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1", NO_COLOR: "1" };
  return execFileSync(program, words, { cwd: project, env, encoding: "utf8", timeout: 60_000 });
}

/** What `runtimes/checks.js` must report. */
export function expected({ engine = "wasm", context }) {
  const missing = "denied MANDATE_MISSING";
  const refused = "error MANDATE_MISSING";
  return {
    engine,
    explicit: ["done", "denied BUDGET_EXCEEDED"],
    racing: context ? ["denied BUDGET_EXCEEDED", "done", missing] : [refused, refused, missing],
    misspelt: "error UNKNOWN_FIELD",
    file: "error LEDGER_UNAVAILABLE",
    paths: ["done", "denied ARGUMENT_NOT_ALLOWED"],
    obligations: [{ card: null }, "error OBLIGATION_FAILED", "denied STATE_UNKNOWN"],
    adapter: ["done", "denied ALREADY_EXECUTED"],
    testing: true,
  };
}

export const PROCUREMENT =
  /^ordered 5 × TS-200 as res_\w+\ndenied: BUDGET_EXCEEDED, USES_EXHAUSTED\n5800 EUR left\n$/;
