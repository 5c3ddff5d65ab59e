// The driver with its ledgers in real Durable Objects: `node workerd.mjs sqlite` or `… key-value`.

import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { serve } from "./serve.mjs";

const here = dirname(fileURLToPath(import.meta.url));
const inPackage = (path) => join(here, "../../../bindings-node", path);
const require = createRequire(inPackage("package.json"));
const useSQLite = { sqlite: true, "key-value": false }[process.argv[2]];
if (useSQLite === undefined) throw new Error("the storage is sqlite or key-value");

/** Bundles as Wrangler does, and starts the result with its storage in that folder. */
async function start(folder) {
  const { outputFiles } = await require("esbuild").build({
    entryPoints: [join(here, "worker.mjs")],
    outdir: folder,
    write: false,
    bundle: true,
    format: "esm",
    alias: {
      mandat: inPackage("dist/workerd/index.js"),
      "mandat/testing": inPackage("dist/workerd/testing.js"),
      "mandat/cloudflare": inPackage("dist/cloudflare.js"),
    },
    external: ["node:*"],
    loader: { ".wasm": "copy" },
  });
  const ending = (end, type) => {
    const { path, contents } = outputFiles.find((file) => file.path.endsWith(end));
    return { type, path, contents };
  };
  return new (require("miniflare").Miniflare)({
    cf: false,
    modulesRoot: folder,
    modules: [ending(".js", "ESModule"), ending(".wasm", "CompiledWasm")],
    compatibilityDate: "2026-01-01",
    compatibilityFlags: ["nodejs_compat"],
    durableObjects: { PLACE: { className: "Place", useSQLite } },
    durableObjectsPersist: folder,
  });
}

let miniflare;
let place;
try {
  await serve(async (line) => {
    place = JSON.parse(line).place ?? place;
    miniflare ??= await start(dirname(place));
    const url = new URL(basename(place), await miniflare.ready);
    const response = await fetch(url, { method: "POST", body: line });
    if (!response.ok) throw new Error(await response.text());
    return response.text();
  });
} finally {
  await miniflare?.dispose();
}
