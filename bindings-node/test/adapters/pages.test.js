// The examples on the adapters' pages compile, and run.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";

const PAGES = "../docs/adapters";
// Inside the package, so that they find it and the frameworks by name.
const FOLDER = "generated/pages";
const node = (...words) => promisify(execFile)(process.execPath, words);

rmSync(FOLDER, { recursive: true, force: true });
mkdirSync(FOLDER, { recursive: true });
const examples = readdirSync(PAGES).flatMap((page) => {
  const blocks = readFileSync(`${PAGES}/${page}`, "utf8").matchAll(/^```ts\n(.*?)^```/gms);
  return [...blocks].map(([, code], index) => {
    const file = `${FOLDER}/${page.replace(".md", "")}-${index}`;
    writeFileSync(`${file}.ts`, code);
    return file;
  });
});

test("the pages' examples compile", async () => {
  const options = "--ignoreConfig --strict --skipLibCheck --module nodenext --target es2022";
  const files = examples.map((file) => `${file}.ts`);
  const tsc = "node_modules/typescript/bin/tsc";
  const folders = ["--rootDir", FOLDER, "--types", "node"];
  await node(tsc, ...options.split(" "), ...folders, ...files).catch(({ stdout }) =>
    assert.fail(stdout),
  );
});

for (const file of examples) test(`${file} runs`, () => node(`${file}.js`));
