/** A client's half of a call to a gate in another process, whatever carries it. */

import { type Envelope, Mandate, type PublicView } from "../index.js";
import { refusal } from "./refusal.js";

/** The gate that a client signs for. */
export interface Remote {
  audience: string;
  /** In place of the current one. This works in every runtime. */
  mandate?: Mandate | undefined;
  /** How often a call is sent again if its answer was lost, its proof stale or the ledger unavailable. */
  retries?: number | undefined;
}

/** What may go with one call. */
export interface RemoteAttempt {
  mandate?: Mandate | undefined;
  purpose?: string | undefined;
  /** The same for all tries. With retries and no key, the call gets a new one. */
  idempotencyKey?: string | undefined;
  approvals?: readonly string[] | undefined;
}

const BRAND = Symbol.for("mandat.RemoteDenied");
const FIRST_PAUSE_MS = 100;

/** A gate in another process denied a call. Its text is fit for a model. */
export class RemoteDenied extends Error {
  override name = "RemoteDenied";
  readonly public: PublicView;
  /** The call's. An approval covers it, so repeat the call with the same one. */
  idempotencyKey: string | undefined;

  constructor({ retry_at, ...view }: PublicView & { retry_at?: number }) {
    super(`${view.message} (decision ${view.id})`);
    this.public = retry_at === undefined ? view : { ...view, retryAt: retry_at };
    Object.defineProperty(this, BRAND, {});
  }

  /** Each adapter's bundle has a copy of this class. */
  static override [Symbol.hasInstance](value: unknown): value is RemoteDenied {
    return BRAND in Object(value);
  }
}

/** @internal */
export interface Carrier<Answer> {
  signal: AbortSignal | undefined;
  /** Sends the call once, and throws its denial. A proof is accepted once, so each message takes a new one. */
  send(sign: () => Envelope): Promise<Answer>;
  /** Whether an error leaves it open if the call arrived. */
  isLoss(error: unknown): boolean;
}

/** @internal */
export function checkRemote({ audience, mandate: _, retries = 0, ...rest }: Remote): void {
  refuseAny(rest);
  if (typeof audience !== "string" || !audience) throw refusal("audience", "must name the gate");
  if (!Number.isInteger(retries) || retries < 0) throw refusal("retries", "must be 0 or more");
}

/** @internal A named mandate, even an undefined one, hides the current one. */
export function mandateOf(...named: Pick<Remote, "mandate">[]): Mandate | undefined {
  const first = named.find((options) => "mandate" in options);
  return first ? first.mandate : Mandate.current();
}

/** @internal */
export async function remoteCall<Answer>(
  remote: Remote,
  action: string,
  args: unknown,
  attempt: RemoteAttempt,
  { signal, send, isLoss }: Carrier<Answer>,
): Promise<Answer> {
  const { audience, retries = 0 } = remote;
  const fresh = retries > 0 ? crypto.randomUUID() : undefined;
  const { mandate: _, purpose, approvals, idempotencyKey = fresh, ...rest } = attempt;
  refuseAny(rest);
  const mandate = mandateOf(attempt, remote);
  if (!(mandate instanceof Mandate)) {
    throw refusal("mandate", "is missing: use mandate.run(…), or name it", "MANDATE_MISSING");
  }
  const intent = { audience, purpose, idempotencyKey, approvals };
  let lost: unknown;
  for (let tries = 0; ; tries++) {
    try {
      return await send(() => mandate.envelope(action, args, intent));
    } catch (error) {
      if (error instanceof RemoteDenied) {
        error.idempotencyKey = idempotencyKey;
        if (!["sign_again", "unavailable"].includes(error.public.code)) throw error;
      } else if (isLoss(error) && !signal?.aborted) lost = error;
      else throw error;
      // After a lost answer, a denial which says that the call did not run may be wrong.
      if (tries === retries) throw lost ?? error;
    }
    await pause(FIRST_PAUSE_MS << Math.min(tries, 6), signal);
  }
}

function pause(milliseconds: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(end, milliseconds);
    signal?.addEventListener("abort", end);
    function end(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    }
  });
}

function refuseAny(unknown: object): void {
  for (const name of Object.keys(unknown)) throw refusal(name, "is not an option", "UNKNOWN_FIELD");
}
