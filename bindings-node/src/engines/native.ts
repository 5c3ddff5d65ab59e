import { join } from "node:path";
import type { Engine } from "../platform.js";
import { target } from "./target.js";

type Addon = Required<Pick<Engine, "call" | "callWithBytes" | "callOffThread">>;

/** Undefined if the package has no binary for this system, or the system cannot load it. */
export function nativeEngine(): Engine | undefined {
  const addon = { exports: {} as Addon };
  try {
    process.dlopen(addon, join(__dirname, `../native/${target()}.node`));
  } catch {
    return undefined;
  }
  const { call, callWithBytes, callOffThread } = addon.exports;
  return {
    name: "native",
    call,
    callWithBytes,
    callOffThread,
    // The last handle on a ledger closes its file.
    free: (handle) => void callOffThread(`{"op":"free","handle":${handle}}`, ""),
  };
}
