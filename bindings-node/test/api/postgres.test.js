import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { stat } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { test } from "node:test";
import { inspect } from "node:util";
import { callOf, caught, denial, folder, mandat, refusal, scene } from "./scene.js";

const { MANDAT_TEST_POSTGRES: server, MANDAT_COMMAND: command } = process.env;
const skip =
  (!server || !command || Boolean(spawnSync("psql", ["--version"]).error)) &&
  "PostgreSQL needs psql, MANDAT_TEST_POSTGRES and MANDAT_COMMAND";

/** The URL of a new role, which has no ledger yet. */
function emptyUrl() {
  const role = `mandat_node_${randomBytes(8).toString("hex")}`;
  execFileSync(command, ["ledger", "migrate", "--ledger", server]);
  // Two grants on one table at once would fail.
  const admit = `SELECT pg_advisory_xact_lock(0);
    CREATE ROLE ${role} LOGIN PASSWORD '${role}_secret'; SELECT mandat.admit('${role}')`;
  execFileSync("psql", ["-Xq", "-d", server, "-c", admit]);
  return `postgres://${role}:${role}_secret@${server.split("@").at(-1)}`;
}

/** Its host is an empty folder, where no server has a socket. */
const nowhere = (t) => `postgres://acme:secret@${encodeURIComponent(folder(t))}/mandat`;

const at = (url) => scene((options) => mandat.Ledger.create(url, options));

/** A way to the server through this event loop. `stall` resolves once it holds something back. */
async function relayed(t, direct) {
  const [{ hostname, port }, url] = [new URL(direct), new URL(direct)];
  let flowing;
  const relay = createServer((client) => {
    const upstream = connect(port || 5432, hostname).on("error", () => client.destroy());
    client.on("close", () => upstream.destroy()).on("error", () => {});
    upstream.pipe(client);
    client.on("data", async (data) => {
      relay.emit("held");
      await flowing;
      upstream.write(data);
    });
    t.after(() => client.destroy());
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  t.after(() => relay.close());
  Object.assign(url, { host: `127.0.0.1:${relay.address().port}`, search: "deadline=60s" });
  const stall = () => {
    flowing = once(relay, "flow");
    return once(relay, "held");
  };
  return { url: url.href, stall, resume: () => relay.emit("flow") };
}

async function assertRefusedDiscreetly(place, code, words = /./) {
  for (const attempt of [mandat.Ledger.open, (url) => mandat.Ledger.create(url, { roots: [] })]) {
    const error = await caught(attempt(place));
    refusal(code)(error);
    assert.match(error.message, words);
    assert.doesNotMatch(inspect(error, { depth: null, showHidden: true }), /secret/);
  }
}

test("a URL object is refused, and not repeated", async (t) => {
  await assertRefusedDiscreetly(new URL(nowhere(t)), "MALFORMED", /as a string/);
});

if (mandat.engine === "wasm") {
  test("the wasm engine says that it cannot use PostgreSQL, and does not repeat the URL", async (t) => {
    await assertRefusedDiscreetly(nowhere(t), "LEDGER_UNAVAILABLE", /wasm build.*PostgreSQL/);
  });
} else {
  test("two gates with one URL keep to one budget", { skip }, async () => {
    const url = emptyUrl();
    const { ledger, payer, pay } = await at(url);
    const gates = [ledger, await mandat.Ledger.open(url)];
    const racing = Array.from({ length: 20 }, (_, n) =>
      gates[n % 2].authorize(callOf(payer, { euros: 10 })),
    );
    const codes = (await Promise.all(racing)).flatMap(({ reasonCodes }) => reasonCodes);
    assert.deepEqual(codes, Array(10).fill("BUDGET_EXCEEDED"));
    await gates[1].revoke(payer);
    await assert.rejects(pay({ euros: 0 }, { mandate: payer }), denial("REVOKED"));
    await assert.rejects(mandat.Ledger.create(url, { roots: [] }), refusal("ALREADY_EXISTS"));
    assert.doesNotMatch(inspect([gates, payer], { depth: null, showHidden: true }), /secret/);
    await Promise.all(gates.map((gate) => gate.close()));
  });

  test("a URL that cannot be opened is not repeated", { skip }, async () => {
    const url = emptyUrl();
    for (const wrong of [url.replace("_secret", "_wrong_secret"), url.replace("postgres", "mysql")])
      await assertRefusedDiscreetly(wrong, "LEDGER_UNAVAILABLE");
  });

  test("waiting for the server stops neither the event loop nor file work", { skip }, async (t) => {
    const { url, stall, resume } = await relayed(t, emptyUrl());
    const { ledger, payer, pay } = await at(url);
    const held = stall();
    let paid = 0;
    const calls = Array.from({ length: 8 }, (_, n) =>
      pay({ euros: 1, n }, { mandate: payer }).then(() => paid++),
    );
    await held;
    for (let n = 0; n < 50; n++) await stat(".");
    assert.equal(paid, 0);
    resume();
    await Promise.all(calls);
    assert.equal((await payer.balance()).budget.spent, "8");
    await ledger.close();
  });
}
