import type { Decision, PublicView } from "./decision.js";

/** One thing that is wrong. This is for operators: it may show allowed sets and balances. */
export interface Issue {
  reason: string;
  code: string;
  /** The field at fault, in the wire's spelling; empty for the input as a whole. */
  path: string;
  message: string;
  mandate?: string;
  parent?: unknown;
  child?: unknown;
  allowed?: unknown;
  requested?: unknown;
}

/** A refusal or a failure, with every issue that was found. */
export class MandatError extends Error {
  override name = "MandatError";
  declare readonly reasonCodes: readonly string[];
  declare readonly issues: readonly Issue[];

  constructor(issues: readonly Issue[], message: string = issues.map(describe).join("; ")) {
    super(message);
    hide(this, { issues, reasonCodes: [...new Set(issues.map((issue) => issue.reason))] });
  }
}

/** A guarded tool did not run. Its text and its JSON are the public view, fit for a model. */
export class Denied extends MandatError {
  override name = "Denied";
  /** The operator's view. */
  declare readonly decision: Decision;

  constructor(decision: Decision) {
    const { message, retryAt } = decision.public;
    const when = retryAt === undefined ? "" : `at ${rfc3339(retryAt)}; `;
    super(decision.issues, `${message} (${when}decision ${decision.id})`);
    hide(this, { decision });
  }

  toJSON(): PublicView {
    return this.decision.public;
  }
}

/** Nothing is missing but approvals of `decision.inputDigest`. */
export class ApprovalRequired extends Denied {
  override name = "ApprovalRequired";
}

/** A call inside a running tool was denied. This is no `Denied`, since a retry would repeat the tool's work. */
export class InnerDenied extends MandatError {
  override name = "InnerDenied";
  /** The operator's view of the inner call. */
  declare readonly decision: Decision;
  /** The outer call's. */
  readonly reservation: string;

  constructor({ decision, message }: Denied, reservation: string) {
    super(
      decision.issues,
      `the tool had started when a call that it made was denied, so it may have had effects: ${message}`,
    );
    this.reservation = reservation;
    hide(this, { decision });
  }
}

/** An obligation could not be carried out, so there is no result. This is no `Denied`. */
export class ObligationFailed extends MandatError {
  override name = "ObligationFailed";
  /** Whether the tool was started. If so, do not repeat the call. */
  readonly ran: boolean;
  readonly reservation: string;

  constructor(issues: readonly Issue[], ran: boolean, reservation: string) {
    const message = ran
      ? "the call was started but an obligation could not be met, so do not repeat it"
      : "an obligation could not be met, so the call did not run";
    super(issues, `${message} (${reservation})`);
    this.ran = ran;
    this.reservation = reservation;
  }
}

/** The tool ran, but the call could not be committed. Do not repeat it: settle `reservation`. */
export class Unsettled<T = unknown> extends MandatError {
  override name = "Unsettled";
  /** What the tool returned, as its obligations left it. */
  declare readonly result: T;
  readonly reservation: string;

  constructor(issues: readonly Issue[], reservation: string, result: T) {
    super(issues, `the call ran but is not settled, so do not repeat it (${reservation})`);
    this.reservation = reservation;
    hide(this, { result });
  }
}

/** An error that the binding finds itself. */
export function failure(reason: string, path: string, message: string): MandatError {
  return new MandatError([{ reason, code: reason.toLowerCase(), path, message }]);
}

/** The class of what was thrown. Its text may quote a tool's arguments. */
export function typeOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.constructor.name || "Error" : typeof thrown;
}

function describe({ reason, path, message }: Issue): string {
  return path ? `${reason} ${path}: ${message}` : `${reason} ${message}`;
}

function rfc3339(seconds: number): string {
  return new Date(seconds * 1000).toISOString().replace(".000", "");
}

/** Adds fields that are not enumerable, since loggers and frameworks print those that are. */
export function hide(target: object, fields: object): void {
  for (const [name, value] of Object.entries(fields))
    Object.defineProperty(target, name, { value });
}
