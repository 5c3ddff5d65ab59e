/** What all gates share that are reached from another process. */

import type { Denied, Ledger, Toolbox, ToolboxOptions } from "../index.js";
import { refusal } from "./refusal.js";

export function remoteToolbox(ledger: Ledger, options: ToolboxOptions): Toolbox {
  if (ledger.audience === ledger.id) {
    throw refusal("ledger", "needs an audience of its own: use ledger.withAudience(name)");
  }
  return ledger.toolbox(options);
}

/** The public view, in the wire's spelling. */
export function wireView({ decision }: Denied): object {
  const { retryAt, ...view } = decision.public;
  return retryAt === undefined ? view : { ...view, retry_at: retryAt };
}
