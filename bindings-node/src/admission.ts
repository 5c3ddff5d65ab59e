/** The first half of a guard: look-ups, the decision, and waiting for an approval. */

import type { Handle } from "./bridge.js";
import { LATE, sleep, unlessAborted, within } from "./deadline.js";
import {
  type BusinessState,
  decisionOf,
  denial,
  type Facts,
  type WireDecision,
} from "./decision.js";
import { ApprovalRequired, Denied, typeOf } from "./errors.js";
import type { Attempt } from "./guard.js";
import { type Home, Mandate } from "./mandate.js";
import type { Permit } from "./obligations.js";
import { wireNames } from "./spelling.js";
import { type Data, snapshot, write } from "./values.js";

/** Asks a system of record. `signal` is aborted once nobody waits for the answer. */
export type LookUp<Args, Found> = (
  args: Args,
  options: { signal: AbortSignal },
) => Found | PromiseLike<Found>;

/** @internal What all calls of one guard share. */
export interface Gate<Args> {
  home: Home;
  action: string;
  mapping: Handle;
  handles: string[];
  facts: LookUp<Args, Facts> | undefined;
  state: LookUp<Args, BusinessState> | undefined;
  stateTimeout: number;
  waitForApproval: number;
}

const POLL_SECONDS = 0.2;

/** @internal The permit for a call, and the arguments that were checked. A denial is thrown. */
export async function admit<Args>(
  gate: Gate<Args>,
  given: Args,
  held: unknown,
  attempt: Attempt<unknown>,
): Promise<{ permit: Permit; args: Args }> {
  const { home } = gate;
  const { signal, waitForApproval = gate.waitForApproval } = attempt;
  let args = given;
  let answer: WireDecision;
  try {
    const copy = snapshot(given === undefined ? {} : given, "args");
    args = copy as Args;
    answer = await begin(gate, copy, held, attempt);
    if (waitForApproval > 0) {
      const deadline = performance.now() + waitForApproval * 1000;
      while (
        !answer.permit &&
        answer.effect === "approval_required" &&
        performance.now() < deadline
      ) {
        await whilePending(home, answer.input_digest, deadline, signal);
        // Also when the time is up, since the request does not count approvals that go with the call.
        answer = await begin(gate, copy, held, attempt);
      }
    }
  } catch (error) {
    signal?.throwIfAborted();
    try {
      answer = await denial(home, error);
    } catch (unreachable) {
      if (!home.observing) throw unreachable;
      return { permit: unrecorded(), args };
    }
  }
  if (answer.permit) return { permit: answer.permit, args };
  throw new (answer.effect === "approval_required" ? ApprovalRequired : Denied)(decisionOf(answer));
}

async function begin<Args>(
  gate: Gate<Args>,
  args: Data,
  held: unknown,
  { purpose, idempotencyKey, approvals, signal }: Attempt<unknown>,
): Promise<WireDecision> {
  const { home, action, mapping, handles } = gate;
  const { session, ledger } = home;
  const mandate = Mandate.handleOf(held);
  let facts: Data | undefined;
  let state: Data | undefined;
  // A look-up may cost or reveal something, so it is not run for a call that cannot be made.
  if (mandate || home.observing) {
    if (gate.facts) {
      let found: Facts;
      try {
        found = await lookUpFacts(gate.facts, args, signal);
      } catch (error) {
        signal?.throwIfAborted();
        return session.send({ op: "refuse", ledger, look_up_failed: typeOf(error) });
      }
      facts = wireNames(snapshot(found, "facts"), "facts");
    }
    if (gate.state) {
      state = snapshot(await lookUpState(gate.state, gate.stateTimeout, args, signal), "state");
    }
  }
  const request = {
    op: "begin",
    ledger,
    action,
    mapping,
    mandate,
    facts,
    state,
    handles,
    purpose,
    idempotency_key: idempotencyKey,
    approvals,
  };
  return session.send(request, write(args));
}

function lookUpFacts<Args>(
  lookUp: LookUp<Args, Facts>,
  args: Data,
  signal: AbortSignal | undefined,
): Promise<Facts> {
  const options = {
    // A signal is slow to make, and few look-ups ask for it.
    get signal(): AbortSignal {
      return signal ?? new AbortController().signal;
    },
  };
  return unlessAborted(signal, () => lookUp(ownCopy(args), options));
}

async function lookUpState<Args>(
  lookUp: LookUp<Args, BusinessState>,
  seconds: number,
  args: Data,
  outer: AbortSignal | undefined,
): Promise<BusinessState> {
  try {
    const found = await within(seconds, outer, (signal) =>
      unlessAborted(outer, () => lookUp(ownCopy(args), { signal })),
    );
    return found === LATE ? { failed: "timeout" } : (found ?? { failed: "nothing" });
  } catch (error) {
    outer?.throwIfAborted();
    return { failed: typeOf(error) };
  }
}

/** So that a look-up cannot change what the tool will run on. */
function ownCopy<Args>(args: Data): Args {
  return snapshot(args, "args") as Args;
}

/** A request that cannot be read ends the wait too, so that a new decision says why. */
async function whilePending(
  { session, ledger }: Home,
  digest: string | null,
  deadline: number,
  signal: AbortSignal | undefined,
): Promise<void> {
  const request = { op: "approval_request", ledger, input_digest: digest };
  while (performance.now() < deadline) {
    await sleep(Math.min(POLL_SECONDS, (deadline - performance.now()) / 1000), signal);
    const found = await session.send<{ status: string }>(request).catch(() => undefined);
    if (found?.status !== "pending") return;
  }
}

/** Tools use a reservation as an idempotency key, so even one of no record must be unique. */
function unrecorded(): Permit {
  const bytes = [...crypto.getRandomValues(new Uint8Array(16))];
  const hex = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return { reservation: `res_${hex}`, obligations: [] };
}
