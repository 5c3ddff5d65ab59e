// A stand-in for a language model, so that the example needs no API key.

import { MockLanguageModelV4 } from "ai/test";

/** Makes each `[tool, input]` call in turn, and then says `answer`. */
export function scripted(calls, answer) {
  const step = (part, unified) => ({
    content: [part],
    finishReason: { unified },
    usage: { inputTokens: {}, outputTokens: {} },
  });
  const steps = calls.map(([toolName, input], index) => {
    const call = { toolCallId: `call_${index}`, toolName, input: JSON.stringify(input) };
    return step({ type: "tool-call", ...call }, "tool-calls");
  });
  return new MockLanguageModelV4({
    doGenerate: [...steps, step({ type: "text", text: answer }, "stop")],
  });
}
