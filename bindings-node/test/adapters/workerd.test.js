import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { build } from "esbuild";
import { Key, Mandate } from "mandat";
import { guardHandler, RemoteDenied, signingFetch } from "mandat/fetch";
import { signCalls } from "mandat/mcp";
import { Miniflare } from "miniflare";
import { listen, shop } from "./loopback.js";

const post = (body) => ({
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify(body),
});

async function startWorker(t) {
  const outdir = join(import.meta.dirname, "unwritten");
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, "gate-worker.js")],
    outdir,
    write: false,
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["node:async_hooks"],
    loader: { ".wasm": "copy" },
    assetNames: "[name]",
  });
  const module = (ending, type) => {
    const { path, contents } = outputFiles.find(({ path }) => path.endsWith(ending));
    return { type, path, contents };
  };
  const modules = [module(".js", "ESModule"), module(".wasm", "CompiledWasm")];
  const options = { cf: false, modulesRoot: outdir, modules, compatibilityDate: "2026-01-01" };
  const miniflare = new Miniflare(options);
  t.after(() => miniflare.dispose());
  return (await miniflare.ready).origin;
}

test("workerd", async (t) => {
  const key = Key.generate();
  const inNode = await shop({ holder: key });
  const routes = { "POST /pay": { action: "pay", amount: "{body.euros}", currency: "EUR" } };
  const origin = await listen(guardHandler(inNode.ledger, { routes }, () => new Response("paid")));
  const worker = await startWorker(t);
  const setUp = { proofKey: key.public, pem: key.toPem(), chain: inNode.mandate.chain, origin };
  const mandate = new Mandate(await (await fetch(worker, post(setUp))).text(), key);
  const standing = async () => (await fetch(`${worker}/standing`)).json();

  await t.test("is a gate for a client in Node", async () => {
    const actions = { "POST /pay": "pay" };
    const send = signingFetch({ origin: worker, audience: "shop", actions, mandate });
    const pay = async (body) => (await send(`${worker}/pay?a=é`, post(body))).json();
    await pay({ euros: 5, status: 502 });
    const race = await Promise.allSettled([1, 2, 3, 4, 5].map((n) => pay({ euros: 30, n })));
    const ends = race.map(({ value, reason }) => value?.euros ?? reason.public.code);
    assert.deepEqual(ends.sort(), [30, 30, 30, "limit_reached", "limit_reached"]);
    await assert.rejects(send(`${worker}/refund`), RemoteDenied);
    assert.deepEqual(await standing(), ["90", "held"]);
  });

  await t.test("is a gate for an MCP client", async () => {
    const options = { versionNegotiation: { mode: "auto" } };
    const client = new Client({ name: "test", version: "1" }, options);
    await client.connect(new StreamableHTTPClientTransport(new URL(`${worker}/mcp`)));
    signCalls(client, { audience: "shop", mandate });
    await client.callTool({ name: "pay", arguments: { euros: 5 } });
    await assert.rejects(client.callTool({ name: "pay", arguments: { euros: 1 } }), RemoteDenied);
    await client.close();
    assert.deepEqual(await standing(), ["95", "held"]);
  });

  await t.test("is a client of a gate in Node", async () => {
    const relay = async () => (await fetch(`${worker}/relay`, post({ euros: 60 }))).text();
    assert.deepEqual([await relay(), await relay()], ["paid", "limit_reached"]);
  });
});
