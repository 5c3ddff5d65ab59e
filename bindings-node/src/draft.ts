import { ask } from "./bridge.js";
import { readText } from "./files.js";
import { Key } from "./key.js";
import { plain } from "./options.js";
import type { Amount } from "./records.js";
import { wireNames } from "./spelling.js";
import { type DataObject, type Dialect, isText, snapshot, text, write } from "./values.js";

type Members = readonly string[] | "any";
type Keys = readonly (string | Key)[];

interface Constraints {
  currency?: string;
  maxBudget?: Amount;
  maxUnitPrice?: Amount;
  maxUses?: number | bigint | "any";
  maxDelegationDepth?: number;
  destinations?: Members;
  approval?: readonly { actions: Members; above?: Amount; approvers: Keys; required: number }[];
}

/** A draft's fields. A constraint may stand by its own name. A child inherits what it omits. */
export interface Terms extends Constraints {
  subject?: string;
  /** The holder, if that is another process. The mandate then has only its chain to give. */
  proofKey?: string | Key;
  sponsor?: string;
  note?: string;
  /** `"15m"`, `"8h"`, or seconds. */
  ttl?: string | number;
  notBefore?: Date | string | number;
  expiresAt?: Date | string | number;
  actions?: Members;
  resources?: Members;
  counterparties?: Members;
  purposes?: Members;
  audiences?: Members;
  delegateOnly?: { actions: readonly string[]; to: Keys | "any" };
  constraints?: Constraints;
}

/** JSON as bytes or as a string that starts with `{`, or else the path or URL of a file of it. */
export type Draft = string | Uint8Array | URL;

/** The draft as it would be signed, in the wire's spelling. Refuses a faulty one. */
export async function lint(
  draft: Draft | Terms,
  terms: Terms = {},
): Promise<Record<string, unknown>> {
  const wire = await wireDraft(draft, terms);
  return ask({ op: "lint", terms: wire.terms }, wire.body);
}

const DRAFTS: Dialect = {
  refusesUndefined: true,
  standIn: (value) => (value instanceof Key ? value.public : undefined),
};

function wireTerms(terms: object): DataObject {
  const wire = wireNames(snapshot(terms, "", DRAFTS), "") as DataObject;
  if (wire.constraints) wire.constraints = wireNames(wire.constraints, "constraints");
  return wire;
}

/** @internal */
export function isJsonObject(text: string): boolean {
  return text.trimStart().startsWith("{");
}

/** @internal A request's body, and the terms that override it. */
export async function wireDraft(
  draft: unknown,
  overrides: Terms,
): Promise<{ body: string; terms: DataObject }> {
  const terms = wireTerms(plain(overrides, "terms"));
  const inFile = draft instanceof URL || (typeof draft === "string" && !isJsonObject(draft));
  if (inFile || isText(draft)) {
    // An empty body would mean that there is no draft.
    return { body: (inFile ? await readText(draft) : text(draft, "draft")) || " ", terms };
  }
  // Only among terms may a constraint stand by its own name.
  const { constraints, ...others } = wireTerms(plain(draft as object, "draft"));
  return {
    body: constraints === undefined ? "" : write({ constraints }),
    terms: { ...others, ...terms },
  };
}
