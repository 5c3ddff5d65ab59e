import { platform } from "#platform";
import { type Decision, decisionOf, denial, type Facts } from "./decision.js";
import {
  ApprovalRequired,
  Denied,
  failure,
  InnerDenied,
  MandatError,
  typeOf,
  Unsettled,
} from "./errors.js";
import { type Home, Mandate } from "./mandate.js";
import { Mapping, type Templates } from "./mapping.js";
import { checkFunction, only, plain } from "./options.js";
import type { Amount } from "./records.js";
import { wireNames } from "./spelling.js";
import { type Data, snapshot, write } from "./values.js";

type ErrorClass = abstract new (...args: never[]) => Error;

export interface GuardOptions<Args, Result> extends Templates {
  /** Looks facts up in a system of record. If it throws, the call is denied as `STATE_UNKNOWN`. */
  facts?: (args: Args) => Facts | PromiseLike<Facts>;
  /** A test for, or the class of, the errors which mean that nothing happened. Their calls are released. */
  releaseOn?: ((error: unknown) => boolean) | ErrorClass;
  /** The amount to commit, from the tool's result. */
  finalAmount?: (result: Result) => Amount;
}

/** What may go with one call besides its arguments. */
export interface Attempt<Context = undefined> {
  /** In place of the current one. This works in every runtime. */
  mandate?: Mandate;
  purpose?: string | undefined;
  /** Names this attempt, so that a retry of it cannot run twice. */
  idempotencyKey?: string | undefined;
  approvals?: readonly string[] | undefined;
  /** Aborted before the tool starts, the call is released. */
  signal?: AbortSignal | undefined;
  /** Handed to the tool unchecked, so it must not come from the model. */
  context?: Context;
}

/** What a tool is told about its own call. */
export interface Run<Context = undefined> {
  /** Give this to the provider as an idempotency key, and it can be asked later what happened. */
  reservation: string;
  signal: AbortSignal | undefined;
  context: Context | undefined;
}

export type Tool<Args, Result, Context = undefined> = (args: Args, run: Run<Context>) => Result;

export type Guarded<Args, Result, Context = undefined> = (
  args: Args,
  attempt?: Attempt<Context>,
) => Promise<Awaited<Result>>;

const ATTEMPT = ["mandate", "purpose", "idempotencyKey", "approvals", "signal", "context"] as const;

/** @internal */
export function guard<Args, Result, Context>(
  home: Home,
  action: string,
  options: GuardOptions<Args, Awaited<Result>>,
  tool: Tool<Args, Result, Context>,
): Guarded<Args, Result, Context> {
  const { session, ledger } = home;
  const { facts: lookUp, releaseOn, finalAmount, ...templates } = plain(options);
  checkTool(tool);
  for (const [name, hook] of Object.entries({ facts: lookUp, releaseOn, finalAmount })) {
    if (hook !== undefined) checkFunction(hook, name);
  }
  const mapping = Mapping.handleOf(new Mapping(templates));

  async function begin(args: Data, held: unknown, attempt: Attempt<Context>): Promise<Decision> {
    const mandate = Mandate.handleOf(held);
    const { purpose, idempotencyKey: idempotency_key, approvals } = attempt;
    let facts: Data | undefined;
    if (lookUp) {
      let found: Facts;
      try {
        // It gets a copy of its own, so that it cannot change what the tool will run on.
        found = await lookUp(snapshot(args, "args") as Args);
      } catch (error) {
        return decisionOf(
          await session.send({ op: "refuse", ledger, look_up_failed: typeOf(error) }),
        );
      }
      facts = wireNames(snapshot(found, "facts"), "facts");
    }
    const request = {
      op: "begin",
      ledger,
      action,
      mapping,
      mandate,
      facts,
      purpose,
      idempotency_key,
      approvals,
    };
    return decisionOf(await session.send(request, write(args)));
  }

  function finish(reservation: string, ended: string, amount?: string): Promise<unknown> {
    return session.send({ op: "finish", ledger, reservation, mapping, tool: ended }, amount);
  }

  function didNothing(error: unknown): boolean {
    try {
      return isErrorClass(releaseOn) ? error instanceof releaseOn : releaseOn?.(error) === true;
    } catch {
      return false;
    }
  }

  /** The evaluator holds a call whose amount it cannot read, as it cannot `null`. */
  function amountOf(result: Awaited<Result>): string {
    try {
      return finalAmount ? write(snapshot(finalAmount(result), "")) : "";
    } catch {
      return "null";
    }
  }

  async function call(
    given: Args,
    held: unknown,
    attempt: Attempt<Context>,
  ): Promise<Awaited<Result>> {
    const { signal, context } = attempt;
    signal?.throwIfAborted();
    let args: Data = null;
    let decision: Decision;
    try {
      args = snapshot(given === undefined ? {} : given, "args");
      decision = await begin(args, held, attempt);
    } catch (error) {
      decision = await denial(home, error);
    }
    const { reservation, effect } = decision;
    if (effect === "approval_required") throw new ApprovalRequired(decision);
    if (effect !== "allow" || !reservation) throw new Denied(decision);

    let started = false;
    let returned = false;
    let result: Awaited<Result>;
    try {
      signal?.throwIfAborted();
      started = true;
      result = await tool(args as Args, { reservation, signal, context });
      returned = true;
      checkDone(result, reservation);
    } catch (error) {
      const released = !started || (!returned && didNothing(error));
      // If this fails, the call stays dispatched, and the tool's error matters more.
      await finish(reservation, released ? "did_nothing" : "failed").catch(() => {});
      throw started && error instanceof Denied ? new InnerDenied(error, reservation) : error;
    }
    try {
      await finish(reservation, "returned", amountOf(result));
    } catch (error) {
      const known =
        error instanceof MandatError ? error : failure("INTERNAL_ERROR", "", typeOf(error));
      throw new Unsettled(known.issues, reservation, result);
    }
    return result;
  }

  return async (args, attempt = {}): Promise<Awaited<Result>> => {
    const current = platform.context;
    checkAttempt(attempt);
    if (!("mandate" in attempt)) return call(args, current?.getStore(), attempt);
    // A named mandate, even an undefined one, hides the current one, also from the tool's own calls.
    const work = () => call(args, attempt.mandate, attempt);
    return current ? current.run(attempt.mandate, work) : work();
  };
}

function checkTool(tool: unknown): void {
  checkFunction(tool, "tool");
  if (Object.prototype.toString.call(tool).includes("Generator")) {
    throw failure("MALFORMED", "tool", "is a generator, whose work would come after its commit");
  }
}

function checkAttempt(attempt: Attempt<unknown>): void {
  const { mandate, signal } = only(attempt, ATTEMPT);
  if (mandate instanceof Promise) throw failure("MALFORMED", "mandate", "is a promise: await it");
  if (signal != null && typeof signal.throwIfAborted !== "function") {
    throw failure("MALFORMED", "signal", "must be an AbortSignal, such as controller.signal");
  }
}

/** Refuses a result whose work goes on as it is read. Not every runtime's streams are iterable. */
function checkDone(result: unknown, reservation: string): void {
  if (typeof result !== "object" || result === null) return;
  const kind = Object.prototype.toString.call(result);
  if (Symbol.asyncIterator in result || /Generator|Iterator Helper|ReadableStream/.test(kind)) {
    const message = `is a generator or a stream, so the call's outcome is unknown (${reservation}): read it to its end inside the tool`;
    throw failure("MALFORMED", "result", message);
  }
}

function isErrorClass(value: GuardOptions<never, never>["releaseOn"]): value is ErrorClass {
  return value === Error || value?.prototype instanceof Error;
}
