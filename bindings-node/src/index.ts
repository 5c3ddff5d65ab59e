import { platform } from "#platform";

export type { Call, Decision, Effect, Facts, PublicView } from "./decision.js";
export { type Draft, lint, type Terms } from "./draft.js";
export {
  ApprovalRequired,
  Denied,
  InnerDenied,
  type Issue,
  MandatError,
  Unsettled,
} from "./errors.js";
export type { Attempt, Guarded, GuardOptions, Run, Tool } from "./guard.js";
export { approve, Key } from "./key.js";
export { Ledger, type LedgerOptions } from "./ledger.js";
export { type Intent, inspect, Mandate, type MandateTerms } from "./mandate.js";
export { Mapping, type Templates } from "./mapping.js";
export type * from "./records.js";
export type { KeyRange, Store, Transaction } from "./store.js";

/** Which build of the evaluator this is. Only the native one can use a ledger file. */
export const engine: "native" | "wasm" = platform.engine.name;
