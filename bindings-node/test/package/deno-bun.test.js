import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { expected, inRepository, install, output, PROCUREMENT } from "./installed.js";

const project = install();
mkdirSync(join(project, "data"));
symlinkSync(project, join(project, "data/out"));
symlinkSync(join(project, "absent"), join(project, "data/nowhere"));

/** npm puts the binary for this system in a package of its own, under the makers' scope. */
function binary(scope, path) {
  const folder = inRepository(`bindings-node/node_modules/${scope}`);
  const packages = existsSync(folder) ? readdirSync(folder) : [];
  return packages.map((name) => join(folder, name, path)).find(existsSync);
}

for (const [name, program, words] of [
  ["Deno", binary("@deno", "deno"), ["run", "--no-prompt", "--allow-read=."]],
  ["Bun", binary("@oven", "bin/bun"), ["run", "--no-install"]],
]) {
  test(`${name} runs the package on wasm`, {
    skip: !program && "no binary for this system",
  }, () => {
    const run = (...script) => output(project, program, ...words, ...script);
    assert.deepEqual(JSON.parse(run("print.js")), expected({ context: true }));
    assert.match(run("procurement.mjs"), PROCUREMENT);
    const opened = run("links.js", "data/new.csv", "data/out/package.json", "data/nowhere");
    assert.deepEqual(JSON.parse(opened), ["done", ...Array(2).fill("denied ARGUMENT_NOT_ALLOWED")]);
  });
}
