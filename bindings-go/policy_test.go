package mandat_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "mandat.invalid/go"
)

func TestABundleIsTheSameAsTextAFileOrAValue(t *testing.T) {
	const text = "version = 1\ncases = [{name = 'hope', action = 'buy', expect = 'deny'}]"
	path := filepath.Join(t.TempDir(), "policy.toml")
	refused(t, errorOf(TestBundle(BundleFile(path))), "FILE_UNAVAILABLE")
	equal(t, os.WriteFile(path, []byte(text), 0o600), nil)

	results := must(TestBundle(text))
	equal(t, !results.Passed && results.Cases[0].Failure != "" && results.Cases[0].Outcome.Effect == EffectAllow, true)
	equal(t, must(TestBundle(BundleFile(path))).Digest, results.Digest)
	value := values{"version": 1, "cases": []values{{"name": "hope", "action": "buy", "expect": "deny"}}}
	equal(t, must(TestBundle(value)).Digest, results.Digest)
	as[*Error](t, errorOf(SignBundle(text, must(GenerateKey()))))
}

func TestARolloutWantsItsChangesAcknowledgedAndCanBeUndone(t *testing.T) {
	s := onStore(t, newMapStore())
	equal(t, must(s.ledger.ActivePolicy(background)), nil)
	first := must(s.withPolicy("").ledger.ActivePolicy(background)).Base
	equal(t, s.buy(), nil)

	signed := must(SignBundle("version = 2\ntools.buy.risk = 'write'\nrules = [{name = 'no', actions = ['buy'], effect = 'deny'}]", s.org))
	writes := Rollout{Risk: RiskWrite}
	diff := must(s.ledger.DiffPolicy(background, signed, writes))
	equal(t, diff.Changes[0].After.Rules[0], "no")
	as[*Error](t, errorOf(s.ledger.ActivatePolicy(background, signed, writes, "")))
	equal(t, must(s.ledger.ActivatePolicy(background, signed, writes, diff.Acknowledge)).Classes[RiskWrite].Digest, diff.Bundle)
	denied(t, s.buy(), "POLICY_DENIED")

	equal(t, len(must(s.ledger.RollBackPolicy(background)).Classes), 0)
	equal(t, s.buy(), nil)
	equal(t, must(s.ledger.Bundle(background, diff.Bundle)), signed)
	old := must(s.ledger.Bundle(background, first.Digest))
	refused(t, errorOf(s.ledger.ActivatePolicy(background, old, Rollout{}, "")), "SUPERSEDED")
}

func TestTheCatalogMapsAToolAndATemplateDraftsItsMandate(t *testing.T) {
	s := onMemory(t).withPolicy(`
tools.buy.mapping = { amount = "{price} * {quantity}", currency = "EUR" }
templates.buyer.parameters.maxEuros = { type = "decimal", default = 5 }
templates.buyer.draft = { ttl = "1h", actions = ["buy"], constraints = { currency = "EUR", max_budget = "{maxEuros}" } }`)
	facts := must(s.ledger.Facts(background, "buy", ten, Facts{"resource": "shelf"}))
	equal(t, [2]any{facts["amount"], facts["resource"]}, [2]any{"10", "shelf"})

	buy := func(parameters values) error {
		draft := must(s.ledger.Template(background, "buyer", parameters))
		buyer := must(s.ledger.Issue(background, s.org, Draft(draft), Subject("agent:buyer"), Sponsor("team")))
		run := func(context.Context, order) (string, error) { return "", nil }
		return errorOf(must(Guard(s.ledger, buying{Action: "buy", Run: run}))(WithMandate(background, buyer), ten))
	}
	denied(t, buy(nil), "BUDGET_EXCEEDED")
	equal(t, buy(values{"maxEuros": Decimal("10")}), nil)
}
