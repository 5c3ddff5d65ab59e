package otel

import (
	"context"
	"maps"
	"testing"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	mandat "mandat.invalid/go"
)

func TestADecisionIsASpanOfItsCallerWithNoArguments(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(trace.NewTracerProvider(trace.WithSpanProcessor(recorder)))
	ctx, caller := otel.Tracer("agent").Start(t.Context(), "turn")
	org := must(mandat.GenerateKey())
	ledger := must(mandat.MemoryLedger(org))
	agent := must(ledger.Issue(ctx, org, mandat.Subject("agent"), mandat.Sponsor("team"), mandat.TTL(time.Hour), mandat.Actions("read")))
	wipe := must(mandat.Guard(ledger, mandat.Tool[map[string]string, string]{
		Action: "wipe", Run: func(context.Context, map[string]string) (string, error) { return "wiped", nil },
	}))
	_, err := wipe(mandat.WithMandate(ctx, agent), map[string]string{"disk": "secret"})

	span, got := recorder.Ended()[0], map[string]string{}
	for _, attribute := range span.Attributes() {
		got[string(attribute.Key)] = attribute.Value.Emit()
	}
	want := map[string]string{
		"mandat.action": "wipe", "mandat.effect": "deny", "mandat.reason_codes": `["ACTION_NOT_ALLOWED"]`,
		"mandat.decision": string(err.(*mandat.Denied).Decision.ID), "mandat.mandate": string(agent.ID()), "mandat.principal": "team",
	}
	if span.Name() != "mandat.decision" || !span.Parent().Equal(caller.SpanContext()) || !maps.Equal(got, want) {
		t.Fatalf("got the span %s under %v, with %v", span.Name(), span.Parent(), got)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
