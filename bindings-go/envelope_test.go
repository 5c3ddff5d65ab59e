package mandat_test

import (
	"context"
	"testing"
	"time"

	. "mandat.invalid/go"
)

func TestAnEnvelopeStandsInPlaceOfTheMandateForOneCall(t *testing.T) {
	s := onMemory(t)
	envelope := must(s.root.Envelope(Intent{Action: "buy", Args: ten}))
	var inner error
	buy := s.guard(Tool[order, string]{Run: func(ctx context.Context, args order) (string, error) {
		_, inner = s.guard(Tool[order, string]{Run: s.mustNotRun})(ctx, args)
		return "bought", nil
	}})
	sent := WithEnvelope(s.ctx, &envelope)
	denied(t, errorOf(buy(sent, order{"TS-200", "10", 2})), "REQUEST_MISMATCH")
	equal(t, must(buy(sent, ten)), "bought")
	denied(t, inner, "MANDATE_MISSING")
	denied(t, errorOf(buy(sent, ten)), "REPLAY")
	denied(t, errorOf(buy(WithEnvelope(s.ctx, nil), ten)), "MANDATE_MISSING")
	s.wantBudget("10", "0")
}

func TestAnEnvelopeDoesNotWaitForApproval(t *testing.T) {
	s := onMemory(t)
	s = s.withNewRoot(Approval(ApprovalRule{Actions: Set{Any: true}, Approvers: []PublicKey{s.org.Public()}, Required: 1}))
	envelope := must(s.root.Envelope(Intent{Action: "buy", Args: ten}))
	sent := WithAttempt(WithEnvelope(background, &envelope), Attempt{WaitForApproval: time.Millisecond})
	as[*ApprovalRequired](t, errorOf(s.guard(Tool[order, string]{Run: s.mustNotRun})(sent, ten)))
}

func TestMayCallKnowsOnlyTheLeafsActions(t *testing.T) {
	s := onMemory(t)
	idle := must(s.root.Delegate(background, Subject("agent:idle"), Actions()))
	equal(t, [4]bool{s.root.MayCall("buy"), s.root.MayCall("wipe"), idle.MayCall("buy"), (*Mandate)(nil).MayCall("buy")}, [4]bool{true})
}

func TestAListenerThatPanicsReleasesTheCall(t *testing.T) {
	s := onMemory(t)
	buy := s.guard(Tool[order, string]{Run: s.mustNotRun, OnDecision: func(context.Context, Decision) { panic(errTool) }})
	equal(t, recovered(func() { buy(s.ctx, ten) }), any(errTool))

	SetTracer(func(context.Context, string, time.Time, Decision) { panic(errTool) })
	defer SetTracer(nil)
	equal(t, recovered(func() { s.guard(Tool[order, string]{Run: s.mustNotRun})(s.ctx, ten) }), any(errTool))
	s.wantBudget("0", "0")
}
