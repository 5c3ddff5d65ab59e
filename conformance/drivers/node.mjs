// The conformance driver of the npm package: `node node.mjs native` or `node node.mjs wasm`.
// With `map` after that, its ledgers are in a host store.

import { createRequire } from "node:module";
import { MapStore } from "../../bindings-node/test/api/map-store.js";
import { answer, use } from "./node/answers.mjs";
import { serve } from "./node/serve.mjs";

const require = createRequire(new URL("../../bindings-node/package.json", import.meta.url));
const [wanted, store] = process.argv.slice(2);
const entry = wanted === "wasm" ? "mandat/wasm" : "mandat";
const mandat = require(entry);
if (mandat.engine !== wanted) throw new Error(`the engine is ${mandat.engine}, not ${wanted}`);

// A place is no store, so the package refuses it.
const storeAt = (place) => (store === "map" ? new MapStore() : place);
use({ mandat, testing: require(`${entry}/testing`), storeAt });
await serve(answer);
