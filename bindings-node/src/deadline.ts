/** Waiting that ends: at a deadline, or when the caller aborts. */

/** What `within` gives in place of a result. */
export const LATE: unique symbol = Symbol("late");

/** Gives up on `work` after `seconds`. Its signal is aborted then, and whenever `outer` is. */
export async function within<T>(
  seconds: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => T,
): Promise<Awaited<T> | typeof LATE> {
  const controller = new AbortController();
  const forward = (): void => controller.abort(outer?.reason);
  const deadline = performance.now() + seconds * 1000;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const expiry = new Promise<typeof LATE>((resolve) => {
    timer = setTimeout(resolve, seconds * 1000, LATE);
  });
  outer?.addEventListener("abort", forward);
  try {
    const result = await Promise.race([work(controller.signal), expiry]);
    // Work that blocks the event loop keeps the timer from firing, and is late all the same.
    if (result !== LATE && performance.now() <= deadline) return result;
    controller.abort(new DOMException("the time limit has passed", "TimeoutError"));
    return LATE;
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener("abort", forward);
  }
}

/** Stops waiting as soon as `signal` is aborted, even for work that ignores it. */
export async function unlessAborted<T>(
  signal: AbortSignal | undefined,
  work: () => T,
): Promise<Awaited<T>> {
  if (!signal) return await work();
  signal.throwIfAborted();
  let stop = (): void => {};
  const aborted = new Promise<never>((_, reject) => {
    stop = () => reject(signal.reason);
  });
  signal.addEventListener("abort", stop);
  try {
    return await Promise.race([aborted, (async () => work())()]);
  } finally {
    signal.removeEventListener("abort", stop);
  }
}

export async function sleep(seconds: number, signal: AbortSignal | undefined): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const rest = (): Promise<void> =>
    new Promise((resolve) => {
      timer = setTimeout(resolve, seconds * 1000);
    });
  await unlessAborted(signal, rest).finally(() => clearTimeout(timer));
}
