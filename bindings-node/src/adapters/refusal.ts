import { MandatError } from "../index.js";

/** An error that an adapter finds itself. */
export function refusal(path: string, message: string, reason = "MALFORMED"): MandatError {
  return new MandatError([{ reason, code: reason.toLowerCase(), path, message }]);
}
