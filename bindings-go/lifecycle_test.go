package mandat_test

import (
	"context"
	"testing"
	"time"

	. "mandat.invalid/go"
)

func (s scene) as(mandate *Mandate) scene {
	s.ctx = WithMandate(background, mandate)
	return s
}

func TestARenewalUnderARotatedKeyRefillsNothing(t *testing.T) {
	s, clock := onClock(t)
	child := must(s.root.Delegate(background, Subject("child"), MaxBudget("25")))
	equal(t, s.as(child).buy(), nil)

	next := must(GenerateKey())
	equal(t, must(s.ledger.RotateRoot(background, s.org, next, time.Minute)).Unix(), 1_800_000_060)
	root := must(s.ledger.Renew(background, next, s.root, TTL(3*time.Hour)))
	equal(t, clock.Advance(time.Hour), nil)
	renewed := must(root.Renew(background, child, TTL(time.Hour)))
	equal(t, s.as(renewed).buy(), nil)
	denied(t, s.as(renewed).buy(), "BUDGET_EXCEEDED")
	as[*Denied](t, s.buy())
}

func TestAChainThatIsHeldElsewhereCanBeRenewed(t *testing.T) {
	s, key := onMemory(t), must(GenerateKey())
	chain := must(s.root.Share(background, Subject("child"), ProofKey(key.Public()), MaxBudget("25"))).Chain()
	renewed := must(s.root.RenewShared(background, ChainText(chain), TTL(time.Minute)))
	equal(t, must(renewed.Balance(background)).Budget.Allocated, false)
	equal(t, s.as(must(s.ledger.Hold(renewed.Chain(), key))).buy(), nil)
}

func TestABlockedAgentCannotDelegateItsWayOut(t *testing.T) {
	s := onMemory(t)
	equal(t, s.ledger.RegisterAgent(background, Registration{"agent:buyer", []PublicKey{s.root.ProofKey()}, "2.1"}), nil)
	equal(t, must(s.ledger.Agents(background))[0].Version, "2.1")
	s = s.as(must(s.root.Delegate(background, Subject("other"))))
	for _, name := range []string{"agent:buyer", "team"} {
		equal(t, s.ledger.Block(background, name), nil)
		err := s.buy()
		denied(t, err, "PRINCIPAL_BLOCKED")
		equal(t, as[*Denied](t, err).Decision.AgentsAbove[0], Agent{"agent:buyer", "2.1"})
		equal(t, s.ledger.Unblock(background, name), nil)
		equal(t, s.buy(), nil)
	}
}

func TestASnapshotGateAllowsOnlyFreshReads(t *testing.T) {
	s, clock := onClock(t)
	s.withPolicy("tools.look.risk = 'read'")
	signer := must(GenerateKey())
	snapshot := func() string {
		return must(s.ledger.Snapshot(background, signer, Validity{RevocationsTTL: time.Minute}))
	}
	first := snapshot()
	as[*Error](t, errorOf(LedgerFromSnapshot(first, s.org)))
	gate := must(must(LedgerFromSnapshot(first, signer)).WithClock(clock))
	ctx := WithMandate(background, must(s.ledger.Issue(background, s.org, Subject("reader"), Sponsor("team"), TTL(time.Hour), Actions("look", "buy"))))
	call := func(action string) error {
		run := func(context.Context, order) (string, error) { return "", nil }
		return errorOf(must(Guard(gate, buying{Action: action, Run: run, Mapping: Templates{"read_only": true}}))(ctx, ten))
	}
	equal(t, call("look"), nil)
	denied(t, call("buy"), "LEDGER_REQUIRED")

	equal(t, clock.Advance(time.Minute), nil)
	denied(t, call("look"), "REVOCATION_STALE")
	must(s.ledger.Revoke(background, MandateFrom(ctx)))
	equal(t, gate.Refresh(snapshot()), nil)
	denied(t, call("look"), "REVOKED")
	refused(t, gate.Refresh(first), "SUPERSEDED")
}
