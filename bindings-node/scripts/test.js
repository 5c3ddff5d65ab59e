// Runs test/api on each engine, and then the tests of the adapters and of the package as a whole.

import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";

/** What Rust prints for each of the hundreds of panics that the tests cause. */
const PANICS = /\n*thread .* panicked at .*\n+attempt to add with overflow/g;

/** Some frameworks need a later Node than the package does. */
const laterNode = process.env.MANDAT_LATER_NODE ?? process.execPath;

for (const [folder, engine, node = process.execPath] of [
  ["api", "native"],
  ["api", "wasm"],
  ["adapters", "native", laterNode],
  ["package", "native"],
]) {
  const files = readdirSync(`test/${folder}`).filter((name) => name.endsWith(".test.js"));
  console.log(`test/${folder}, ${engine}`);
  const { status, stdout } = spawnSync(
    node,
    ["--test", "--test-reporter=spec", ...files.map((name) => `test/${folder}/${name}`)],
    {
      stdio: ["ignore", "pipe", "inherit"],
      encoding: "utf8",
      env: { ...process.env, MANDAT_ENGINE: engine, RUST_BACKTRACE: "0" },
    },
  );
  console.log(stdout.replace(PANICS, ""));
  if (status !== 0) process.exitCode = 1;
}
