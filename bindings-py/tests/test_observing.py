import threading

import pytest

import mandat
from mandat import Denied


@pytest.fixture
def observer(ledger):
    return ledger.observing("agent:legacy")


def test_what_was_observed_becomes_a_draft_that_covers_it(ledger, observer, org, guarded):
    def order(gate):
        options = {
            "counterparty": "supplier:{supplier}",
            "facts": lambda quantity: {"amount": 10 * quantity, "currency": "EUR"},
            "state": lambda: {"attributes": {"region": "eu"}},
            "state_timeout": 60,
        }
        return guarded(gate.guard("order", **options), lambda supplier, quantity: "ordered")

    assert (observer.is_observing, ledger.is_observing) == (True, False)
    assert [order(observer)("A", 1), order(observer)("B", 2)] == ["ordered"] * 2
    suggestion = ledger.suggest("agent:legacy")
    agent = ledger.issue(org, suggestion.draft, sponsor="team:plant", ttl="1h")
    assert (suggestion.calls, agent.authority.max_budget) == (2, 30)
    assert agent.authority.attributes.keys() == {"region"}
    with agent:
        assert order(ledger)("B", 2) == "ordered"
        with pytest.raises(Denied):
            order(ledger)("C", 1)


def test_a_denial_is_recorded_and_takes_nothing(observer, payer, guarded, signed, sums):
    pay = guarded(observer.guard("pay", amount="{euros}", currency="EUR"), lambda euros: euros)
    with payer:
        assert (pay(60), pay(61), sums()) == (60, 61, (60, 0))
    decision = observer.authorize(signed(61))
    assert (decision.effect, decision.observed) == ("deny", True)


@pytest.mark.parametrize(
    ("options", "value"),
    [
        ({}, b"no JSON"),
        ({}, threading.Lock()),
        ({"facts": lambda: 1 / 0}, 1),
        ({"facts": object}, 1),
        ({"state": lambda: 1 / 0}, 1),
        ({"state": object}, 1),
        ({"final_amount": lambda result: 1 / 0}, 1),
    ],
)
def test_no_fault_blocks_the_tool(observer, payer, guarded, options, value):
    tool = guarded(observer.guard("pay", amount=None, **options), lambda value: [value])
    with payer:
        assert tool(value) == [value]
    assert tool(value) == [value]


def test_a_returned_generator_is_passed_on_and_held(observer, payer):
    with payer:
        assert list(observer.guard("pay", amount=None)(lambda: (n for n in [1]))()) == [1]
    assert [each.state for each in observer.unsettled()] == ["held"]


def test_a_closed_ledger_blocks_nothing(observer, payer, guarded):
    def close():
        observer.close()
        return mandat.current_reservation()

    tool = guarded(observer.guard("pay", amount=None), close)
    with payer:
        assert {tool()[:4], tool()[:4]} == {"res_"}


def test_nothing_is_waited_for_or_carried_out(observer, issue, guarded, activate):
    redact = {"type": "redact", "fields": ["email"]}
    activate(rules=[{"name": "r", "actions": "any", "effect": "oblige", "obligations": [redact]}])
    tool = guarded(observer.guard("pay", amount=None, wait_for_approval=60), lambda: {"email": "a"})
    rule = {"actions": "any", "approvers": [mandat.Key.generate()], "required": 1}
    for mandate in (issue(), issue(approval=[rule])):
        with mandate:
            assert tool() == {"email": "a"}
    assert observer.approval_requests() == []
