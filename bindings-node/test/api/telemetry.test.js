import assert from "node:assert/strict";
import { test } from "node:test";
import { trace } from "@opentelemetry/api";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { caught, scene } from "./scene.js";

test("each decision is a span once tracing is set up, and has no arguments", async () => {
  const { payer, pay } = await scene();
  await pay({ euros: 1 }, { mandate: payer });
  const exporter = new InMemorySpanExporter();
  const spanProcessors = [new SimpleSpanProcessor(exporter)];
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors }));
  await pay({ euros: 2 }, { mandate: payer });
  const { decision } = await caught(pay({ euros: 777 }, { mandate: payer }));
  const [allowed, denied, ...others] = exporter.getFinishedSpans();
  assert.deepEqual([allowed.attributes["mandat.effect"], others], ["allow", []]);
  assert.equal(denied.name, "mandat.decision");
  assert.deepEqual(denied.attributes, {
    "mandat.action": "pay",
    "mandat.effect": "deny",
    "mandat.reason_codes": ["BUDGET_EXCEEDED"],
    "mandat.decision": decision.id,
    "mandat.mandate": payer.id,
    "mandat.principal": "team:finance",
  });
});
