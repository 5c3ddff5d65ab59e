package mandat_test

import (
	"context"
	"testing"
	"time"

	. "mandat.invalid/go"
)

func (s scene) observing() scene {
	s.ledger = must(s.ledger.Observing("agent:legacy"))
	return s
}

func TestObservingBlocksNothing(t *testing.T) {
	store := newMapStore()
	enforcing := onStore(t, store).withPolicy("rules = [{name = 'r', actions = ['buy'], effect = 'oblige', obligations = [{type = 'redact', fields = ['a']}]}]")
	s := enforcing.observing()
	equal(t, must(s.ledger.WithAudience("shop")).IsObserving() && !enforcing.ledger.IsObserving(), true)
	runs := func(ctx context.Context, tool buying, args order) {
		t.Helper()
		tool.Run = func(_ context.Context, got order) (string, error) { return got.SKU, nil }
		equal(t, must(s.guard(tool)(ctx, args)), args.SKU)
	}
	runs(s.ctx, buying{}, ten)
	runs(s.ctx, buying{}, order{"dear", "1000", 1})
	runs(background, buying{}, ten)
	runs(s.ctx, buying{}, order{SKU: "\xff"})
	runs(s.ctx, buying{Facts: func(context.Context, order) (Facts, error) { return nil, errTool }}, ten)
	runs(s.ctx, buying{Facts: func(context.Context, order) (Facts, error) { panic(errTool) }}, ten)
	runs(s.ctx, s.hangingState(), ten)
	s.wantBudget("10", "0")
	denied(t, errorOf(enforcing.guard(buying{})(background, ten)), "MANDATE_MISSING")

	store.at("begin", func() error { return errTool })
	runs(s.ctx, buying{}, ten)
	store.heal()
	equal(t, s.ledger.Close(), nil)
	runs(s.ctx, buying{}, ten)
}

func TestAnObservedCallDoesNotWaitForApproval(t *testing.T) {
	s, _ := needingApproval(t, ApprovalRule{})
	equal(t, must(s.observing().guard(buying{WaitForApproval: time.Hour})(s.ctx, ten)), "bought")
	equal(t, len(must(s.ledger.ApprovalRequests(background))), 0)
}

func TestASuggestedMandateCoversWhatWasSeenAndNoMore(t *testing.T) {
	s := onMemory(t)
	tool := buying{Mapping: priced, Facts: func(_ context.Context, args order) (Facts, error) {
		return Facts{"resource": "product:" + args.SKU}, nil
	}}
	must(s.observing().guard(tool)(background, ten))
	suggestion := must(s.ledger.Suggest(background, "agent:legacy", 0))
	equal(t, suggestion.Calls, 1)

	ctx := WithMandate(background, must(s.ledger.Issue(background, s.org, Draft(suggestion.Draft), Sponsor("team"), TTL(time.Hour))))
	as[*Denied](t, errorOf(s.guard(tool)(ctx, order{"other", "10", 1})))
	must(s.guard(tool)(ctx, ten))
	as[*Denied](t, errorOf(s.guard(tool)(ctx, ten)))
}
