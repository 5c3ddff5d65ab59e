import asyncio
import collections
import dataclasses
import pickle
import traceback
from decimal import Decimal

import pydantic
import pytest

import mandat
from mandat import Denied, Mandate, ObligationFailed, Unsettled

SECRET = "hunter2"
REDACT = {"type": "redact", "fields": ["email"]}
BRIEF = {"type": "time_limit", "seconds": 0.05}
AMPLE = {"type": "time_limit", "seconds": 60}
LOG = {"type": "log", "toFile": "audit"}


@pytest.fixture
def oblige(activate):
    rule = {"name": "duties", "actions": "any", "effect": "oblige"}
    return lambda *obligations: activate(rules=[rule | {"obligations": obligations}])


def fail(obligation, value):
    raise ValueError(value)


def shows_the_secret(error):
    return SECRET in "".join(traceback.format_exception(error)) + repr(vars(error))


def test_a_result_is_redacted_after_its_cost_is_read(payer, guard, guarded, oblige, sums):
    oblige({"type": "redact", "fields": ["email", "total"]})
    bill = {"total": 2, "tax": Decimal("0.10"), "people": [{"name": "Ada", "Email": SECRET}]}
    with payer:
        shown = guarded(guard(final_amount=lambda bill: bill["total"]), lambda euros: bill)(5)
    assert shown == {"total": None, "tax": "0.10", "people": [{"name": "Ada", "Email": None}]}
    assert (sums(), bill["total"]) == ((2, 0), 2)


def test_redacting_finds_fields_and_shows_no_more_than_the_result_would(payer, pay, guard, oblige):
    class Model(pydantic.BaseModel):
        email: str = SECRET
        token: pydantic.SecretStr = pydantic.SecretStr(SECRET)
        salt: str = pydantic.Field(SECRET, exclude=True)
        _cache: str = SECRET

    @dataclasses.dataclass
    class Plain:
        email: str = SECRET

    plain = Plain()
    plain.cache = SECRET
    row = collections.namedtuple("Row", "email")(SECRET)
    oblige(REDACT)
    with payer:
        shown = guard()(lambda euros: (Model(), plain, row, pydantic.SecretStr(SECRET)))(5)
    mask = "**********"
    assert shown == [{"email": None, "token": mask}, {"email": None}, {"email": None}, mask]


@pytest.mark.parametrize("result", [SECRET, SECRET.encode(), {"email": SECRET, "of": object()}])
def test_a_result_that_cannot_be_redacted_is_withheld(payer, guard, guarded, oblige, sums, result):
    oblige(REDACT)
    with payer, pytest.raises(ObligationFailed) as raised:
        guarded(guard(), lambda euros: result)(5)
    error = raised.value
    assert (error.ran, error.reason_codes, sums()) == (True, ["OBLIGATION_FAILED"], (5, 0))
    assert not isinstance(error, Denied)
    assert not shows_the_secret(error)
    assert vars(pickle.loads(pickle.dumps(error))) == vars(error)


def test_an_unsettled_call_carries_only_the_redacted_result(payer, guard, guarded, oblige):
    oblige(REDACT)
    unreadable = guard(final_amount=lambda bill: int(bill["email"]))
    with payer, pytest.raises(Unsettled) as raised:
        guarded(unreadable, lambda euros: {"email": SECRET})(5)
    assert raised.value.result == {"email": None}
    assert not shows_the_secret(raised.value)


def test_a_handler_of_ones_own_gets_the_redacted_result(payer, guard, guarded, oblige):
    oblige(REDACT)
    rebuilding = guard(after={"redact": lambda _, shown: list(shown.items())})
    with payer:
        assert guarded(rebuilding, lambda euros: {"email": SECRET})(5) == [("email", None)]


@pytest.mark.parametrize(("mapping", "state"), [({}, "held"), ({"read_only": True}, "released")])
def test_a_plain_tool_is_given_up_on(ledger, payer, oblige, hang, mapping, state):
    oblige(AMPLE, BRIEF)
    guard = ledger.guard("pay", release_on=Exception, **mapping or {"amount": None})
    with payer, pytest.raises(ObligationFailed, match="do not repeat") as raised:
        guard(hang)()
    assert (raised.value.ran, raised.value.obligation) == (True, "time_limit")
    assert ledger.reservation(raised.value.reservation).state == state


@pytest.mark.parametrize("wrap", [lambda tool: tool, lambda tool: lambda euros: tool(euros)])
def test_an_async_tool_is_cancelled_and_not_waited_for(ledger, payer, guard, oblige, wrap):
    cancelled, over = asyncio.Event(), asyncio.Event()

    async def stubborn(euros):
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()
            await over.wait()

    async def main():
        with pytest.raises(ObligationFailed) as raised:
            await guard(release_on=BaseException)(wrap(stubborn))(5)
        await cancelled.wait()
        over.set()
        return raised.value.reservation

    oblige({"type": "time_limit", "seconds": 0.3})
    with payer:
        assert ledger.reservation(asyncio.run(main())).state == "held"


def test_cancelling_a_call_cancels_its_time_limited_tool(ledger, payer, guard, oblige):
    started, cancelled = asyncio.Event(), asyncio.Event()

    @guard(release_on=asyncio.CancelledError)
    async def pay(euros):
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    async def main():
        call = asyncio.create_task(pay(5))
        await started.wait()
        call.cancel()
        await asyncio.wait([call])
        await cancelled.wait()
        return call.cancelled()

    oblige(AMPLE)
    with payer:
        assert asyncio.run(main())
    assert [each.state for each in ledger.unsettled()] == ["held"]


def test_a_punctual_tool_keeps_its_context_and_its_errors(ledger, payer, guard, guarded, oblige):
    def pay(euros):
        raise TimeoutError(Mandate.current(), mandat.current_reservation())

    oblige(AMPLE)
    with payer:
        assert guarded(guard(), lambda euros: euros)(5) == 5
        with pytest.raises(TimeoutError) as raised:
            guarded(guard(release_on=TimeoutError), pay)(5)
    reservation = ledger.reservation(raised.value.args[1])
    assert (raised.value.args[0], reservation.state) == (payer, "released")
    assert reservation.obligations == [AMPLE]


def test_an_obligation_needs_a_handler_which_cannot_change_the_call(payer, guard, guarded, oblige):
    seen = []

    def before(obligation, args):
        seen.append((obligation, args["to"].pop(), mandat.current_reservation()))

    def pay(euros, to):
        return to, mandat.current_reservation()

    oblige(LOG)
    handlers = {"before": {"log": before}, "after": {"log": lambda log, result: (log, *result)}}
    with payer:
        with pytest.raises(Denied) as raised:
            guarded(guard(), pay)(5, ["B"])
        log, to, reservation = guarded(guard(**handlers), pay)(5, ["B"])
    assert raised.value.reason_codes == ["OBLIGATION_UNSUPPORTED"]
    assert (seen, log, to) == ([(LOG, "B", reservation)], LOG, ["B"])


@pytest.mark.parametrize(
    ("when", "ran", "state"), [("before", False, "released"), ("after", True, "committed")]
)
def test_a_failed_handler_gives_no_result(ledger, payer, guard, guarded, oblige, when, ran, state):
    runs = []
    oblige(LOG)
    pay = guarded(guard(**{when: {"log": fail}}), lambda euros, card: runs.append(1) or card)
    with payer, pytest.raises(ObligationFailed) as raised:
        pay(5, SECRET)
    error = raised.value
    assert (error.ran, bool(runs), ledger.reservation(error.reservation).state) == (ran, ran, state)
    assert isinstance(error.__context__, ValueError)
    assert not shows_the_secret(error)


def test_async_handlers_are_awaited_or_else_fail(payer, guard, oblige):
    seen = []

    async def log(obligation, value):
        await asyncio.sleep(0)
        seen.append(value)
        return "logged"

    @guard(before={"log": log}, after={"log": log})
    async def pay(euros):
        return "paid"

    oblige(LOG)
    with payer:
        assert (asyncio.run(pay(5)), seen) == ("logged", [{"euros": 5}, "paid"])
        with pytest.raises(ObligationFailed, match="did not run"):
            guard(before={"log": lambda *given: log(*given)})(lambda euros: 1 / 0)(5)


def test_a_call_that_is_cancelled_in_a_handler_is_released(payer, guard, oblige, sums):
    async def cancel(obligation, args):
        asyncio.current_task().cancel()
        await asyncio.sleep(0)

    @guard(before={"log": cancel})
    async def pay(euros): ...

    oblige(LOG)
    with payer, pytest.raises(asyncio.CancelledError):
        asyncio.run(pay(5))
    assert sums() == (0, 0)


def test_an_inner_call_that_did_not_run_is_not_the_tools_own(ledger, payer, guard, oblige):
    oblige(LOG)
    inner = guard(before={"log": fail})(lambda euros: None)
    with payer, pytest.raises(ObligationFailed) as raised:
        guard(before={"log": lambda *_: None})(lambda euros: inner(1))(5)
    assert (raised.value.ran, raised.value.__cause__.ran) == (True, False)
    assert ledger.reservation(raised.value.reservation).state == "held"
