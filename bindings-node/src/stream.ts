/** A tool's stream, whose call is committed when it ends, and held if it fails or is left. */

import { type Deadline, unlessAborted } from "./deadline.js";

/** @internal What a guard does as its tool's stream is read. */
export interface Flow<Item> {
  /** A generator runs in its reader's context, so each step is put back under the call's mandate. */
  step<T>(work: () => T): T;
  /** Carries the obligations out on one item. */
  pass(item: Item): Promise<Item>;
  /** Settles the call as failed, and gives the error to pass on. */
  fail(error: unknown, mayRelease: boolean): Promise<unknown>;
  end(last: Item | undefined): Promise<void>;
}

/** @internal */
export function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}

const DONE = { done: true, value: undefined } as const;

/** @internal Not a generator itself, since one that is left before its first item runs no `finally`. */
export function guardedStream<Item>(
  items: AsyncIterable<Item>,
  flow: Flow<Item>,
  signal: AbortSignal | undefined,
  limit: Deadline | undefined,
): AsyncIterableIterator<Item> {
  const stop = limit?.signal ?? signal;
  let source: AsyncIterator<Item> | undefined;
  let last: IteratorYieldResult<Item> | undefined;
  let settled: Promise<unknown> | undefined;
  let isOver = false;
  let turn: Promise<unknown> = Promise.resolve();

  function settle(how: () => Promise<unknown>): Promise<unknown> {
    limit?.clear();
    stop?.removeEventListener("abort", leave);
    settled ??= how();
    return settled;
  }

  function fail(error: unknown, mayRelease: boolean): Promise<unknown> {
    return settle(() => {
      // Not awaited: a generator that is stuck in a step would never answer.
      (async () => flow.step(() => opened().return?.()))().catch(() => {});
      return flow.fail(error, mayRelease);
    });
  }

  /** A reader may stop without saying so. Its signal, or the time limit, then settles the call. */
  function leave(): Promise<unknown> {
    return fail(undefined, false);
  }

  function opened(): AsyncIterator<Item> {
    source ??= items[Symbol.asyncIterator]();
    return source;
  }

  function inTime<T>(work: () => T): Promise<Awaited<T>> {
    const patient = (): Promise<Awaited<T>> => unlessAborted(signal, () => flow.step(work));
    return limit ? limit.race(patient) : patient();
  }

  async function next(): Promise<IteratorResult<Item>> {
    if (isOver) return DONE;
    let step: IteratorResult<Item, Item | undefined>;
    try {
      step = await inTime(() => opened().next());
      if (isOver) return DONE;
      if (!step.done) {
        last = step;
        return { done: false, value: await flow.pass(step.value) };
      }
    } catch (error) {
      isOver = true;
      // Once there was an item, something has happened, whatever the error says.
      throw (await fail(error, !last && !stop?.aborted)) ?? error;
    }
    isOver = true;
    // What a generator returns is its true result, in place of its last item.
    const { value } = step;
    await settle(() => flow.end(value === undefined ? last?.value : value));
    return value === undefined ? DONE : { done: true, value: await flow.pass(value) };
  }

  if (stop?.aborted) leave();
  else stop?.addEventListener("abort", leave);
  return {
    [Symbol.asyncIterator]() {
      return this;
    },
    next() {
      const step = turn.then(next);
      turn = step.catch(() => {});
      return step;
    },
    async return() {
      if (isOver) return DONE;
      isOver = true;
      await leave();
      return DONE;
    },
  };
}
