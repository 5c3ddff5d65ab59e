import json

import pytest

import mandat
from mandat import Denied, MandatError

BUNDLE = """
version = 1

[tools.pay]
risk = "critical"
mapping = { amount = "{euros}", currency = "EUR" }

[[rules]]
name = "small"
actions = ["pay"]
effect = "deny"
when.amount.range.above = 20

[[cases]]
name = "a large payment"
action = "pay"
args = { euros = 21 }
expect = "deny"

[templates.payer.parameters]
budget = { type = "decimal", default = 10 }

[templates.payer.draft]
ttl = "1h"
actions = ["pay"]
constraints = { currency = "EUR", max_budget = "{budget}" }
"""


def test_a_bundle_is_a_dict_or_text_or_a_file(org, tmp_path):
    toml, saved = tmp_path / "policy.toml", tmp_path / "policy.json"
    toml.write_text("version = 3")
    saved.write_text(json.dumps({"version": 3}))
    sources = [{"version": 3}, "version = 3", '{"version": 3}', toml, str(toml), str(saved)]
    sources.append(mandat.sign_bundle(toml, org))
    assert len({mandat.test_bundle(source).digest for source in sources}) == 1
    with pytest.raises(MandatError, match="FILE_UNAVAILABLE"):
        mandat.test_bundle("missing.toml")
    with pytest.raises(MandatError, match="rules"):
        mandat.test_bundle({"version": 1, "rule": []})


def test_a_bundle_whose_case_fails_is_false_and_is_not_signed(org):
    results = mandat.test_bundle(BUNDLE)
    assert results
    assert results.cases[0].outcome.rules == ["small"]
    faulty = BUNDLE.replace("euros = 21", "euros = 20")
    assert not mandat.test_bundle(faulty)
    with pytest.raises(MandatError):
        mandat.sign_bundle(faulty, org)


def test_a_rollout_is_acknowledged_and_can_be_undone(ledger, org, payer, pay, activate):
    assert ledger.active_policy() is None
    first = activate()
    with payer:
        pay(30)
    rule = {"name": "none", "actions": "any", "effect": "deny"}
    signed = mandat.sign_bundle({"version": 2, "rules": [rule]}, org)
    diff = ledger.diff_policy(signed, risk="critical", last=50)
    [change] = diff.changes
    assert (change.before.effect, change.after.effect, change.doubt) == ("allow", "deny", None)
    with pytest.raises(MandatError, match="CHANGES_UNACKNOWLEDGED"):
        ledger.activate_policy(signed, risk="critical")
    policy = ledger.activate_policy(signed, risk="critical", acknowledge=diff.acknowledge, last=50)
    assert (policy.base, policy.classes["critical"].signer) == (first.base, org.public)
    with payer, pytest.raises(Denied) as raised:
        pay(30)
    assert ledger.roll_back_policy() == ledger.active_policy() == first
    assert ledger.bundle(raised.value.decision.policy_digest) == signed


def test_the_catalog_and_templates_serve_guards_and_issuers(ledger, org, guarded):
    signed = mandat.sign_bundle(BUNDLE, org)
    ledger.activate_policy(signed, acknowledge=ledger.diff_policy(BUNDLE).acknowledge)
    assert ledger.template("payer")["constraints"]["max_budget"] == "10"
    payer = ledger.issue(org, ledger.template("payer", {"budget": 50}), subject="a", sponsor="b")
    with payer:
        guarded(ledger.guard("pay"), lambda euros: None)(15)
    assert payer.balance().budget.available == 35
    facts = ledger.facts("pay", {"euros": 5}, {"counterparty": "B"})
    assert facts == {"amount": "5", "currency": "EUR", "counterparty": "B"}
