/** A ledger in a store of your own. */

import { platform } from "#platform";
import { type Answer, result } from "./bridge.js";

/**
 * One ordered map from ASCII keys to text. Its transactions must be atomic, must run one at a time
 * or as if they did, and must be durable before `commit` resolves.
 */
export interface Store {
  begin(options: { writes: boolean }): Promise<Transaction>;
}

/** Ends with a `commit` that succeeds, or else with one `rollback`. */
export interface Transaction {
  /** The value of each key in order, and null for one that has none. */
  get(keys: string[]): Promise<(string | null)[]>;
  /** The first `limit` keys strictly between `after` and `before`, in byte order. */
  list(range: KeyRange): Promise<string[]>;
  /** Writes all the changes or none. A null deletes its key. */
  commit(changes: Record<string, string | null>): Promise<void>;
  rollback(): Promise<void>;
}

export interface KeyRange {
  after: string;
  before: string;
  /** Up to 2^32 - 1. */
  limit: number;
}

type Step =
  | { step: "begin"; writes: boolean }
  | { step: "load"; keys: string[]; ranges: KeyRange[] }
  | { step: "commit"; changes: Record<string, string | null> }
  | { step: "rollback" };

/** @internal Does the steps of one request until it has its answer. */
export async function serve<T>(store: Store, request: string, body: string): Promise<T> {
  let open: Transaction | undefined;

  async function perform(next: Step): Promise<string> {
    if (next.step === "begin") open = await store.begin({ writes: next.writes });
    else if (next.step === "rollback") await abandon();
    else if (!open) throw new Error("begin() gave no transaction");
    else if (next.step === "load") return load(open, next.keys, next.ranges);
    else {
      await open.commit(next.changes);
      open = undefined;
    }
    return "";
  }

  async function abandon(): Promise<void> {
    const transaction = open;
    open = undefined;
    try {
      await transaction?.rollback();
    } catch {
      // The failure that led here is the one to report.
    }
  }

  try {
    let answer: Answer<Step> = JSON.parse(platform.engine.call(request, body));
    while ("store" in answer) {
      const { job, next } = answer.store;
      const { reply = "", failed } = await perform(next).then(
        (reply) => ({ reply, failed: undefined }),
        (error) => ({ reply: undefined, failed: explanation(error) }),
      );
      if (failed !== undefined) await abandon();
      const resume = JSON.stringify({ op: "resume", job, failed });
      answer = JSON.parse(platform.engine.call(resume, reply));
    }
    return result(answer);
  } finally {
    await abandon();
  }
}

async function load(transaction: Transaction, keys: string[], ranges: KeyRange[]): Promise<string> {
  const values = await transaction.get(keys);
  // JSON.stringify would turn anything else into null, which reads as "no record".
  for (const value of values) {
    if (value !== null && typeof value !== "string") {
      throw new Error("get() must give a string or null for each key");
    }
  }
  const listed = [];
  for (const range of ranges) listed.push(await transaction.list(range));
  return JSON.stringify({ values, ranges: listed });
}

function explanation(error: unknown): string {
  const message: unknown = typeof error === "string" ? error : (error as Error | null)?.message;
  return typeof message === "string" && message ? message.toWellFormed() : "it gave no reason";
}
