import { Denied, InnerDenied, type MandatError, ObligationFailed, Unsettled } from "../index.js";

/** What a model or a remote caller is told. Other errors' messages are for operators. */
export function publicText(error: MandatError): string {
  const isPublic = [Denied, InnerDenied, ObligationFailed, Unsettled].some(
    (type) => error instanceof type,
  );
  return isPublic ? error.message : "This call could not be checked or completed.";
}

/** For a framework that shows the model what a tool throws. */
export function forModel(error: MandatError): Error {
  const text = publicText(error);
  return text === error.message ? error : new Error(text, { cause: error });
}
