import { ask } from "./bridge.js";
import { readText } from "./files.js";
import { Key } from "./key.js";
import type { Amount } from "./records.js";
import { wireNames } from "./spelling.js";
import {
  type Data,
  type DataObject,
  type Dialect,
  isPlain,
  isText,
  snapshot,
  text,
} from "./values.js";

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
  const { layers, body } = await wireDraft(draft, terms);
  return ask({ op: "lint", terms: layers }, body);
}

const DRAFTS: Dialect = {
  refusesUndefined: true,
  standIn: (value) => (value instanceof Key ? value.public : undefined),
};

function wireTerms(terms: unknown): Data {
  const wire = wireNames(snapshot(terms, "", DRAFTS), "");
  const { constraints } = (isPlain(wire) ? wire : {}) as DataObject;
  return constraints
    ? { ...(wire as DataObject), constraints: wireNames(constraints, "constraints") }
    : wire;
}

/** @internal */
export function isJsonObject(text: string): boolean {
  return text.trimStart().startsWith("{");
}

/** @internal Text is the request's body. Objects are terms, each overriding what came before it. */
export async function wireDraft(
  draft: unknown,
  terms: Terms,
): Promise<{ layers: Data[]; body: string }> {
  const last = wireTerms(terms);
  const inFile = draft instanceof URL || (typeof draft === "string" && !isJsonObject(draft));
  if (!inFile && !isText(draft)) return { layers: [wireTerms(draft), last], body: "" };
  // An empty body would mean that there is no draft.
  return { layers: [last], body: (inFile ? await readText(draft) : text(draft, "draft")) || " " };
}
