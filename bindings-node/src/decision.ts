import { type Issue, MandatError } from "./errors.js";
import type { Home } from "./mandate.js";
import type { Amount } from "./records.js";
import { wireNames } from "./spelling.js";
import { type DataObject, isPlain, isText, snapshot, text, write } from "./values.js";

/** What a call touches and costs. A null is a fact that the tool lacks, but from a look-up it is a miss. */
export interface Facts {
  resource?: string | readonly string[] | null;
  counterparty?: string | readonly string[] | null;
  destination?: string | readonly string[] | null;
  amount?: Amount | null;
  unitPrice?: Amount | null;
  currency?: string;
}

/** What a gate hands the ledger. */
export interface Call {
  chain: string;
  proof: string;
  action: string;
  args: unknown;
  facts: Facts & { unit_price?: string | null };
  approvals?: readonly string[];
  repeatable?: boolean;
}

export type Effect = "allow" | "deny" | "approval_required";

/** The operator's view of a decision. An agent gets only `public`. */
export interface Decision {
  id: string;
  effect: Effect;
  allowed: boolean;
  reasonCodes: string[];
  issues: Issue[];
  evaluatedChain: string[];
  /** The digest of the exact call, which is what an approver signs. */
  inputDigest: string | null;
  policyDigest: string | null;
  obligations: string[];
  /** Whole seconds since 1970. An allow must be dispatched before then. */
  expiresAt: number;
  reservation: string | null;
  public: PublicView;
}

/** All that an agent or a remote caller is told. */
export interface PublicView {
  id: string;
  effect: Effect;
  code: string;
  message: string;
}

/** @internal */
export interface WireDecision
  extends Pick<Decision, "id" | "effect" | "issues" | "obligations" | "reservation" | "public"> {
  reason_codes: string[];
  evaluated_chain: string[];
  input_digest: string | null;
  policy_digest: string | null;
  expires_at: number;
}

/** @internal Spelled out, since this is on the path of every call. */
export function decisionOf(wire: WireDecision): Decision {
  return {
    id: wire.id,
    effect: wire.effect,
    allowed: wire.effect === "allow",
    reasonCodes: wire.reason_codes,
    issues: wire.issues,
    evaluatedChain: wire.evaluated_chain,
    inputDigest: wire.input_digest,
    policyDigest: wire.policy_digest,
    obligations: wire.obligations,
    expiresAt: wire.expires_at,
    reservation: wire.reservation,
    public: wire.public,
  };
}

/** @internal */
export function callText(call: unknown): string {
  if (isText(call)) return text(call, "");
  const data = snapshot(call, "");
  const { facts } = (isPlain(data) ? data : {}) as DataObject;
  if (facts) (data as DataObject).facts = wireNames(facts, "facts");
  return write(data);
}

/** @internal The recorded denial of a call that could not be converted, or that made the engine panic. */
export async function denial({ session, ledger }: Home, error: unknown): Promise<Decision> {
  const issue = error instanceof MandatError ? error.issues[0] : undefined;
  // A closed ledger or mandate is no fault of the call, and cannot be recorded as one.
  if (!issue || ["LEDGER_UNAVAILABLE", "NOT_FOUND"].includes(issue.reason)) throw error;
  const { reason, path, message } = issue;
  return decisionOf(await session.send({ op: "refuse", ledger, reason, path, message }));
}
