import { platform } from "#platform";
import { admit, type Gate, type LookUp } from "./admission.js";
import { LATE, within } from "./deadline.js";
import type { BusinessState, Facts } from "./decision.js";
import { Denied, failure, InnerDenied, MandatError, typeOf, Unsettled } from "./errors.js";
import type { Home, Mandate } from "./mandate.js";
import { Mapping, type Templates } from "./mapping.js";
import { Duties, type Handlers, type Permit, timeLimit, unmet } from "./obligations.js";
import { checkFunction, checkSeconds, only, plain } from "./options.js";
import type { Amount } from "./records.js";
import { type DataObject, snapshot, write } from "./values.js";

type ErrorClass = abstract new (...args: never[]) => Error;

export interface GuardOptions<Args, Result> extends Templates, Handlers<Args, Result> {
  /** Looks facts up in a system of record. If it throws, the call is denied as `STATE_UNKNOWN`. */
  facts?: LookUp<Args, Facts>;
  /** Looks live attributes up. If it throws, is late or gives nothing, policy denies or asks for review. */
  state?: LookUp<Args, BusinessState>;
  /** The seconds that `state` may take: by default 2. */
  stateTimeout?: number;
  /** The seconds that a call waits for its approvals: by default none. */
  waitForApproval?: number;
  /** A test for, or the class of, the errors which mean that nothing happened. Their calls are released. */
  releaseOn?: ((error: unknown) => boolean) | ErrorClass;
  /** The amount to commit, from the tool's result. */
  finalAmount?: (result: Result) => Amount;
  /** What the call really took from named meters. */
  finalUsage?: (result: Result) => Record<string, Amount>;
}

/** What may go with one call besides its arguments. */
export interface Attempt<Context = undefined> {
  /** In place of the current one. This works in every runtime. */
  mandate?: Mandate;
  purpose?: string | undefined;
  /** Names this attempt, so that a retry of it cannot run twice. */
  idempotencyKey?: string | undefined;
  approvals?: readonly string[] | undefined;
  /** In place of the guard's own. */
  waitForApproval?: number | undefined;
  /** Ends a look-up or a wait. Aborted before the tool starts, the call is released. */
  signal?: AbortSignal | undefined;
  /** Handed to the tool unchecked, so it must not come from the model. */
  context?: Context;
}

/** What a tool is told about its own call. */
export interface Run<Context = undefined> {
  /** Give this to the provider as an idempotency key, and it can be asked later what happened. */
  reservation: string;
  /** Aborted when the caller's is, or at the time limit. With neither, there is none. */
  signal: AbortSignal | undefined;
  context: Context | undefined;
}

export type Tool<Args, Result, Context = undefined> = (args: Args, run: Run<Context>) => Result;

export type Guarded<Args, Result, Context = undefined> = (
  args: Args,
  attempt?: Attempt<Context>,
) => Promise<Awaited<Result>>;

const ATTEMPT = [
  "mandate",
  "purpose",
  "idempotencyKey",
  "approvals",
  "waitForApproval",
  "signal",
  "context",
] as const;
const DAY = 24 * 60 * 60;

/** @internal */
export function guard<Args, Result, Context>(
  home: Home,
  action: string,
  options: GuardOptions<Args, Awaited<Result>>,
  tool: Tool<Args, Result, Context>,
): Guarded<Args, Result, Context> {
  const { session, ledger } = home;
  const {
    facts,
    state,
    stateTimeout = 2,
    waitForApproval = 0,
    before,
    after,
    releaseOn,
    finalAmount,
    finalUsage,
    ...templates
  } = plain(options);
  checkTool(tool);
  for (const [name, hook] of Object.entries({ facts, state, releaseOn, finalAmount, finalUsage })) {
    if (hook !== undefined) checkFunction(hook, name);
  }
  checkSeconds(stateTimeout, "stateTimeout", DAY);
  checkSeconds(waitForApproval, "waitForApproval", Infinity);
  const mapping = Mapping.handleOf(new Mapping(templates));
  const duties = new Duties<Args, Awaited<Result>>(before, after);
  const gate: Gate<Args> = {
    home,
    action,
    mapping,
    handles: duties.types,
    facts,
    state,
    stateTimeout,
    waitForApproval,
  };

  function finish(reservation: string, ended: string, cost?: string): Promise<unknown> {
    return session.send({ op: "finish", ledger, reservation, action, mapping, tool: ended }, cost);
  }

  /** If this fails, the call stays dispatched, and the error that led here matters more. */
  async function abandon(reservation: string, ended: "failed" | "did_nothing"): Promise<void> {
    await finish(reservation, ended).catch(() => {});
  }

  function didNothing(error: unknown): boolean {
    try {
      return isErrorClass(releaseOn) ? error instanceof releaseOn : releaseOn?.(error) === true;
    } catch {
      return false;
    }
  }

  /** The evaluator holds a call whose cost it cannot read, as it cannot `null`. */
  function costOf(result: Awaited<Result>): string {
    if (!finalAmount && !finalUsage) return "";
    const cost: DataObject = {};
    try {
      if (finalAmount) cost.final_amount = snapshot(finalAmount(result), "");
      if (finalUsage)
        cost.final_usage = snapshot(finalUsage(result), "", { refusesUndefined: true });
      return write(cost);
    } catch {
      return "null";
    }
  }

  /** Runs the tool, and settles its call unless it returns. */
  async function run(
    permit: Permit,
    args: Args,
    { signal, context }: Attempt<Context>,
  ): Promise<Awaited<Result>> {
    const { reservation } = permit;
    const limit = timeLimit(permit);
    try {
      signal?.throwIfAborted();
      if (permit.obligations.length > 0) await duties.before(permit, args);
      signal?.throwIfAborted();
    } catch (error) {
      await abandon(reservation, "did_nothing");
      throw error;
    }
    const start = (signal: AbortSignal | undefined): Result =>
      tool(args, { reservation, signal, context });
    let result: Awaited<Result> | typeof LATE;
    try {
      result = await (limit === undefined ? start(signal) : within(limit, signal, start));
    } catch (error) {
      await abandon(reservation, didNothing(error) ? "did_nothing" : "failed");
      throw error instanceof Denied ? new InnerDenied(error, reservation) : error;
    }
    if (result !== LATE) return result;
    await abandon(reservation, "failed");
    throw unmet("time_limit", "timeout", true, reservation);
  }

  async function call(
    given: Args,
    held: unknown,
    attempt: Attempt<Context>,
  ): Promise<Awaited<Result>> {
    attempt.signal?.throwIfAborted();
    const { permit, args } = await admit(gate, given, held, attempt);
    const { reservation } = permit;
    let result = await run(permit, args, attempt);
    if (isUnfinished(result)) {
      await abandon(reservation, "failed");
      if (home.observing) return result;
      const message = `is a generator or a stream, so the call's outcome is unknown (${reservation}): read it to its end inside the tool`;
      throw failure("MALFORMED", "result", message);
    }
    let unsettled: MandatError | undefined;
    try {
      await finish(reservation, "returned", costOf(result));
    } catch (error) {
      unsettled =
        error instanceof MandatError ? error : failure("INTERNAL_ERROR", "", typeOf(error));
    }
    if (permit.obligations.length > 0) result = await duties.after(permit, result);
    if (unsettled && !home.observing) throw new Unsettled(unsettled.issues, reservation, result);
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
  const { mandate, signal, waitForApproval } = only(attempt, ATTEMPT);
  if (waitForApproval !== undefined) checkSeconds(waitForApproval, "waitForApproval", Infinity);
  if (mandate instanceof Promise) throw failure("MALFORMED", "mandate", "is a promise: await it");
  if (signal != null && typeof signal.throwIfAborted !== "function") {
    throw failure("MALFORMED", "signal", "must be an AbortSignal, such as controller.signal");
  }
}

/** Whether a result's work goes on as it is read. Not every runtime's streams are iterable. */
function isUnfinished(result: unknown): boolean {
  if (typeof result !== "object" || result === null) return false;
  const kind = Object.prototype.toString.call(result);
  return Symbol.asyncIterator in result || /Generator|Iterator Helper|ReadableStream/.test(kind);
}

function isErrorClass(value: GuardOptions<never, never>["releaseOn"]): value is ErrorClass {
  return value === Error || value?.prototype instanceof Error;
}
