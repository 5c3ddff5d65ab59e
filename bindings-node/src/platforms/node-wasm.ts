import { readFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { wasmEngine } from "../engines/wasm.js";
import type { Platform } from "../platform.js";
import { context } from "./node-context.js";

export const platform: Platform = {
  engine: wasmEngine(() => new WebAssembly.Module(readFileSync(join(__dirname, "../mandat.wasm")))),
  context,
  files: {
    read: (path) => readFile(path),
    createPrivate: (path, text) => writeFile(path, text, { flag: "wx", mode: 0o600, flush: true }),
  },
};
