/** What a ledger reports. Times are whole seconds since 1970, and decimals are strings. */

import type { Decision, Facts } from "./decision.js";

/** A decimal such as `"10.50"`. A number counts as its shortest round-trip text. */
export type Amount = string | number | bigint;

export type Outcome = "committed" | "released" | "held";
export type State = "reserved" | "dispatched" | Outcome;

export interface Authority {
  notBefore: number;
  expiresAt: number;
  actions: string[] | "any";
  withheldActions: string[];
  delegateOnly: { actions: string[]; to: string[] | "any" } | null;
  resources: string[] | "any";
  counterparties: string[] | "any";
  purposes: string[] | "any";
  audiences: string[] | "any";
  destinations: string[] | "any";
  currency: string | null;
  maxBudget: string;
  maxUnitPrice: string;
  maxUses: number | "any";
  maxDelegationDepth: number;
  approval: { actions: string[] | "any"; above?: string; approvers: string[]; required: number }[];
}

export interface Link {
  mandate: string;
  signer: string;
  stated: { subject: string; proofKey: string } & Record<string, unknown>;
  effective: Authority;
}

export interface Meter<T> {
  limit: T | "any";
  spent: T;
  reserved: T;
  setAside: T;
  available: T | "any";
  allocated: boolean;
}

export interface Balance {
  mandate: string;
  subject: string;
  proofKey: string;
  sponsor: string;
  status: "active" | "not_yet_active" | "suspended" | "expired" | "revoked";
  revocation: Revocation | null;
  expiresAt: number;
  currency: string | null;
  budget: Meter<string>;
  uses: Meter<number>;
}

export interface Branch extends Balance {
  children: Branch[];
}

export interface Tree {
  mandates: Branch[];
  /** The same, drawn for a person. */
  text: string;
}

export interface Revocation {
  target: string;
  revokedAt: number;
  origin: string;
}

export interface Standing {
  revocation: Revocation | null;
  suspendedAt: number | null;
}

/** A call as the ledger keeps it: `args` is only their digest. */
export interface CallSummary {
  mandate: string;
  subject: string;
  sponsor: string;
  audience: string;
  action: string;
  purpose: string | null;
  args: string;
  facts: Facts;
  inputDigest: string;
}

export interface Reservation {
  id: string;
  state: State;
  releasedBy: "cancel" | "expiry" | "refusal" | "settlement" | null;
  committed: string | null;
  call: CallSummary;
  decision: string;
  reservedAt: number;
  expiresAt: number;
  approvers: string[];
  repeatable: boolean;
}

export interface Explanation extends Decision {
  at: number;
  call: CallSummary | null;
}

export interface LedgerEvent {
  at: number;
  event: string;
  [field: string]: unknown;
}
