/** What a ledger reports. Times are whole seconds since 1970, and decimals are strings. */

import type { BusinessState, Decision, Facts } from "./decision.js";
import type { Matchers } from "./matchers.js";
import type { Obligation } from "./obligations.js";

/** A decimal such as `"10.50"`. A number counts as its shortest round-trip text. */
export type Amount = string | number | bigint;

/** `"15m"`, `"8h"`, or seconds. */
export type Ttl = string | number;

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
  maxUses: number | bigint | "any";
  maxDelegationDepth: number;
  approval: (Quorum & {
    actions: string[] | "any";
    above?: string;
    aboveTotal?: string;
    per?: string;
  })[];
  args: Record<string, Matchers>;
  attributes: Matchers;
  quotas: Omit<QuotaBalance, "available">[];
}

export interface Quorum {
  approvers: string[];
  required: number;
}

export interface QuotaBalance {
  meter: string;
  limit: string;
  per?: string;
  actions: string[] | "any";
  available: string;
}

export interface Registration {
  subject: string;
  keys: string[];
  version: string | null;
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
  uses: Meter<number | bigint>;
  quotas: QuotaBalance[];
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
  state?: BusinessState;
  inputDigest: string;
}

export interface Reservation {
  id: string;
  state: State;
  releasedBy: "cancel" | "expiry" | "refusal" | "settlement" | null;
  committed: string | null;
  /** What the commit said that it took from named meters. */
  used: Record<string, string>;
  obligations: Obligation[];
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
