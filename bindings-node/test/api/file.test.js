import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { callOf, denial, folder, mandat, ROOT, refusal, scene } from "./scene.js";

const command = process.env.MANDAT_COMMAND;

async function onFile(t) {
  const path = join(folder(t), "ledger.db");
  return { path, ...(await scene((options) => mandat.Ledger.create(path, options))) };
}

function run(words, input = "") {
  return new Promise((resolve) => {
    execFile(command, [...words, "--json"], (_, output) => resolve(JSON.parse(output))).stdin.end(
      input,
    );
  });
}

/** Another program with the file open, until its input ends. Node 20 has no SQLite of its own. */
async function sqlite(t, path, statement) {
  const script = `import sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None); db.execute(sys.argv[2]); print(flush=True); sys.stdin.read()`;
  const python = spawn("python3", ["-c", script, path, statement], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const started = await once(python, "spawn").then(
    () => true,
    () => false,
  );
  if (!started) return t.skip("python3 is needed to edit the file");
  await once(python.stdout, "readable");
  t.after(() => python.stdin.end());
  return python;
}

if (mandat.engine === "wasm") {
  test("the wasm engine says that it cannot use a ledger file", async (t) => {
    const path = join(folder(t), "ledger.db");
    await assert.rejects(mandat.Ledger.create(path, { roots: [] }), /wasm build.*ledger file/);
    await assert.rejects(mandat.Ledger.open(path), refusal("LEDGER_UNAVAILABLE"));
  });
} else {
  test("close lets go of the file, and the ledger is there when it is opened again", async (t) => {
    const { path, ledger, payer, pay } = await onFile(t);
    await pay({ euros: 30 }, { mandate: payer });
    await ledger.close();
    assert.ok(!existsSync(`${path}-wal`));
    assert.equal((await (await mandat.Ledger.open(path)).balance(payer)).budget.available, "70");
    await assert.rejects(mandat.Ledger.create(path, { roots: [] }), mandat.MandatError);
    await assert.rejects(mandat.Ledger.open(`${path}.missing`), mandat.MandatError);
  });

  test("Node and the command race for one budget", {
    skip: !command && "MANDAT_COMMAND is not set",
  }, async (t) => {
    const { path, ledger, payer, pay } = await onFile(t);
    const call = () => callOf(payer, { euros: 10 });
    const theirs = () => run(["authorize", "--ledger", path], JSON.stringify(call()));
    const first = [await theirs(), await ledger.authorize(call())];
    const racing = Array.from({ length: 20 }, (_, n) =>
      n % 2 ? theirs() : ledger.balance(payer).then(() => ledger.authorize(call())),
    );
    const effects = [...first, ...(await Promise.all(racing))].map(({ effect }) => effect);
    assert.deepEqual(effects.slice(0, 2), ["allow", "allow"]);
    assert.equal(effects.filter((effect) => effect === "allow").length, 10);
    await run(["revoke", "--ledger", path, payer.id]);
    await assert.rejects(pay({ euros: 0 }, { mandate: payer }), denial("REVOKED"));
  });

  test("calls that wait for a locked file stop neither the event loop nor other file work", async (t) => {
    const { path, payer, pay } = await onFile(t);
    const lock = await sqlite(t, path, "BEGIN IMMEDIATE");
    if (!lock) return;
    let paid = 0;
    const calls = Array.from({ length: 16 }, (_, n) =>
      pay({ euros: 1, n }, { mandate: payer }).then(() => paid++),
    );
    for (let n = 0; n < 50; n++) await stat(path);
    assert.equal(paid, 0);
    lock.stdin.end();
    await Promise.all(calls);
    assert.equal((await payer.balance()).budget.spent, "16");
  });

  test("a panic on another thread is a denial, and the file stays usable", async (t) => {
    const { path, org, ledger, payer, pay } = await onFile(t);
    const overflow = `UPDATE records SET value = replace(value, '"reserved":"0"', '"reserved":"170141183460469231731687303715"')`;
    if (!(await sqlite(t, path, overflow))) return;
    await assert.rejects(pay({ euros: 1 }, { mandate: payer }), denial("INTERNAL_ERROR"));
    await pay({ euros: 1 }, { mandate: await ledger.issue(org, ROOT) });
  });

  test("a worker thread may end while its calls are under way", async (t) => {
    const { path, payer, pay } = await onFile(t);
    const code = `const { parentPort, workerData } = require("node:worker_threads");
      require("mandat").Ledger.open(workerData).then((ledger) => {
        for (let n = 0; n < 200; n++) ledger.authorize("{}");
        parentPort.postMessage("busy");
      });`;
    for (let round = 0; round < 3; round++) {
      const worker = new Worker(code, { eval: true, workerData: path });
      await once(worker, "message");
      await worker.terminate();
    }
    assert.deepEqual(await pay({ euros: 1 }, { mandate: payer }), { euros: 1 });
  });
}
