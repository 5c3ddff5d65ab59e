"""The look-up of business state, and its deadline."""

import asyncio
import traceback
from datetime import timedelta

import pytest

import mandat
from mandat import ApprovalRequired, Denied, Key, Mandate

IN_REGISTER = {
    "name": "supplier-in-register",
    "actions": "any",
    "effect": "deny",
    "unless": {"attributes": {"status": {"equals": "active"}}},
}

HANGS = """
import asyncio, threading, mandat

org = mandat.Key.generate()
ledger = mandat.Ledger.memory([org])
guard = ledger.guard("read", state=lambda: threading.Event().wait(), state_timeout=0.01)

async def read(): ...

with ledger.issue(org, subject="a", sponsor="b", ttl="1h", actions=["read"]):
    for call in (guard(lambda: None), lambda: asyncio.run(guard(read)())):
        try:
            call()
        except mandat.Denied as denied:
            print(*denied.reason_codes)
"""


def test_a_supplier_that_has_left_the_register_is_denied(payer, guard, guarded, activate):
    register = {"B": "active"}

    def state(supplier):
        assert Mandate.current() is payer
        return {"attributes": {"status": register[supplier]}, "version": f"is-{register[supplier]}"}

    policy = activate(rules=[IN_REGISTER])
    order = guarded(guard(state=state, state_timeout=60), lambda euros, supplier: "ordered")
    with payer:
        assert order(5, "B") == "ordered"
        register["B"] = "removed"
        with pytest.raises(Denied) as raised:
            order(5, "B")
    decision = raised.value.decision
    assert (decision.reason_codes, decision.state_version) == (["POLICY_DENIED"], "is-removed")
    assert (decision.policy_digest, decision.risk) == (policy.base.digest, "critical")


def test_a_look_up_that_hangs_denies(ledger, payer, guard, guarded, hang):
    pay = guarded(guard(state=hang, state_timeout=timedelta(milliseconds=10)), lambda euros: 1 / 0)
    with payer, pytest.raises(Denied) as raised:
        pay(5)
    assert raised.value.reason_codes == ["STATE_UNKNOWN"]
    assert ledger.explain(raised.value.decision).call.state == {"failed": "timeout"}


def test_a_look_up_that_hangs_can_go_to_review(ledger, payer, guard, guarded, activate, hang):
    boss = Key.generate()
    review = {"approvers": [boss], "required": 1}
    activate(rules=[IN_REGISTER], risk={"critical": {"on_unknown_state": review}})
    pay = guarded(guard(state=hang, state_timeout=0.01), lambda euros: "paid")
    with payer:
        with pytest.raises(ApprovalRequired) as raised:
            pay(5)
        ledger.approve(boss, raised.value.decision.input_digest)
        assert pay(5) == "paid"


def test_a_look_up_that_hangs_lets_the_process_exit(run_python):
    done = run_python("-W", "error", "-c", HANGS)
    assert (done.stdout.split(), done.stderr) == (["STATE_UNKNOWN"] * 2, "")


def test_an_async_look_up_is_cancelled_and_not_waited_for(payer, guard):
    cancelled, over = asyncio.Event(), asyncio.Event()

    async def stubborn():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()
            await over.wait()

    @guard(state=stubborn, state_timeout=0.01)
    async def pay(euros): ...

    async def main():
        with pytest.raises(Denied, check=lambda denied: denied.reason_codes == ["STATE_UNKNOWN"]):
            await pay(5)
        await cancelled.wait()
        over.set()

    with payer:
        asyncio.run(main())


@pytest.mark.parametrize("wrap", [lambda look_up: look_up, lambda look_up: lambda: look_up()])
def test_an_async_look_up_is_awaited(ledger, payer, guard, wrap):
    async def state():
        await asyncio.sleep(0)
        return {"version": 7, "scores": {"injection": 0.5}}

    @guard(state=wrap(state), state_timeout=60)
    async def pay(euros):
        return ledger.reservation(mandat.current_reservation()).call.state

    with payer:
        assert asyncio.run(pay(5)) == {"version": "7", "scores": {"injection": 0.5}}


@pytest.mark.parametrize(
    ("state", "how"), [(lambda card: {}[card], "KeyError"), (lambda: None, "nothing")]
)
def test_a_failed_look_up_records_only_how(ledger, payer, guard, guarded, state, how):
    with payer, pytest.raises(Denied) as raised:
        guarded(guard(state=state, state_timeout=60), lambda euros, card: 1 / 0)(5, "hunter" + "2")
    assert ledger.explain(raised.value.decision).call.state == {"failed": how}
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("state", [{"status": "active"}, {"attributes": {"a": b""}}, []])
def test_state_that_cannot_be_read_denies(payer, guard, guarded, state):
    with payer, pytest.raises(Denied) as raised:
        guarded(guard(state=lambda: state, state_timeout=60), lambda euros: 1 / 0)(5)
    assert raised.value.issues[0]["path"].startswith("state")


def test_with_no_mandate_no_state_is_looked_up(guard, guarded):
    asked = []
    with pytest.raises(Denied):
        guarded(guard(state=lambda: asked.append(1)), lambda euros: 1 / 0)(5)
    assert asked == []
