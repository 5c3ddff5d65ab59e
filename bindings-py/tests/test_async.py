import asyncio
import inspect
import itertools
import pickle
import sys
import time
import typing

import pydantic
import pytest

import mandat
from mandat import Denied, InnerDenied, Mandate


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_tasks_that_enter_one_mandate_keep_to_its_budget(payer, guard, sums):
    @guard(repeatable=True)
    async def pay(euros):
        await asyncio.sleep(0)
        return mandat.current_reservation()

    async def agent():
        with payer:
            await asyncio.sleep(0)
            reservation = await asyncio.create_task(pay(10))
        assert Mandate.current() is None
        return reservation

    async def main():
        return await asyncio.gather(*(agent() for _ in range(20)), return_exceptions=True)

    results = asyncio.run(main())
    assert inspect.iscoroutinefunction(pay)
    assert sum(isinstance(result, Denied) for result in results) == 10
    assert len({result for result in results if isinstance(result, str)}) == 10
    assert sums() == (100, 0)


def test_a_call_keeps_the_mandate_and_attempt_that_it_was_made_with(payer, guard):
    child = payer.share("agent:child")

    @guard(repeatable=True)
    async def pay(euros):
        return Mandate.current()

    async def main():
        with child, mandat.attempt(idempotency_key="once"):
            calls = [pay(5), pay(5)]
        calls.append(pay(5))
        with payer:
            return [(await asyncio.gather(call, return_exceptions=True))[0] for call in calls]

    first, again, without = asyncio.run(main())
    assert first is child
    assert (again.reason_codes, without.reason_codes) == (["ALREADY_EXECUTED"], ["MANDATE_MISSING"])
    assert child.balance().budget.spent == 5


@mandat.Ledger.memory([]).guard("read")
async def read(page: int = 1) -> str:
    """Reads."""


def test_frameworks_see_a_coroutine_function(payer, guard):
    class Till(pydantic.BaseModel):
        @guard()
        async def pay(self, euros: int):
            return self

    till = Till()
    assert all(map(inspect.iscoroutinefunction, (read, Till.pay, till.pay)))
    assert sys.version_info >= (3, 14) or asyncio.iscoroutinefunction(read)
    assert (inspect.isfunction(read), read.__name__, read.__doc__) == (True, "read", "Reads.")
    assert str(inspect.signature(read)) == "(page: int = 1) -> str"
    assert typing.get_type_hints(read) == {"page": int, "return": str}
    assert list(pydantic.TypeAdapter(read).json_schema()["properties"]) == ["page"]
    assert pickle.loads(pickle.dumps(read)) is read
    with payer:
        assert asyncio.run(till.pay(5)) is till


@pytest.mark.parametrize("in_group", [False, True])
def test_a_denial_inside_an_async_tool_is_not_its_own(ledger, payer, guard, pay, in_group):
    if in_group and sys.version_info < (3, 11):
        pytest.skip("there are no task groups")

    @guard()
    async def outer(euros):
        if not in_group:
            return pay(500)
        async with asyncio.TaskGroup() as group:
            group.create_task(asyncio.to_thread(pay, 500))

    with payer, pytest.raises(InnerDenied) as raised:
        asyncio.run(outer(5))
    assert raised.value.reason_codes == ["BUDGET_EXCEEDED"]
    eventually(lambda: ledger.reservation(raised.value.reservation).state == "held")


def test_an_async_look_up_or_handler_needs_an_async_tool(guard):
    async def wait(*args):
        return {}

    for options in (
        {"facts": wait},
        {"state": wait},
        {"before": {"a": wait}},
        {"after": {"a": wait}},
    ):
        with pytest.raises(TypeError, match="async"):
            guard(**options)(lambda euros: None)


@pytest.mark.parametrize("cancels", [1, 3])
def test_a_call_is_settled_rightly_wherever_it_is_cancelled(ledger, issue, guard, cancels):
    async def look_up():
        await asyncio.sleep(0)
        return {}

    @guard(facts=look_up, repeatable=True)
    async def pay(euros):
        steps.append("started")
        for _ in range(10):
            await asyncio.sleep(0)
        steps.append("returned")

    async def cancelled_after(turns):
        task = asyncio.create_task(pay(10))
        for _ in range(turns):
            # The workers get on meanwhile, so that a few turns of the loop reach every await.
            time.sleep(0.005)  # noqa: ASYNC251
            await asyncio.sleep(0)
        for _ in range(cancels):
            task.cancel()
            await asyncio.sleep(0)
        await asyncio.wait([task])
        return task.cancelled()

    def is_settled():
        budget = payer.balance().budget
        states = {reservation.state for reservation in ledger.unsettled()}
        expected = [(0, 0), (0, 10), (10, 0)][len(steps)]
        return (budget.spent, budget.reserved) == expected and states <= {"held"}

    seen = set()
    for turns in itertools.count():
        steps, payer = [], issue()
        with payer:
            was_cancelled = asyncio.run(cancelled_after(turns))
        eventually(is_settled)
        seen.add(len(steps))
        if not was_cancelled:
            break
    assert seen == {0, 1, 2}


def test_a_coroutine_that_is_closed_is_held(ledger, payer, guard):
    @guard()
    async def pay(euros):
        started.set()
        await asyncio.Event().wait()

    async def main():
        call = pay(10)
        while not started.is_set():
            awaited = call.send(None)
            if not started.is_set():
                await asyncio.wait([awaited])
        call.close()

    started = asyncio.Event()
    with payer:
        asyncio.run(main())
    eventually(lambda: [each.state for each in ledger.unsettled()] == ["held"])


@pytest.mark.parametrize("wrap", [lambda coroutine: coroutine, asyncio.ensure_future])
@pytest.mark.parametrize(("divisor", "after"), [(1, (10, 0)), (0, (0, 10))])
def test_a_returned_awaitable_is_settled_when_it_ends(payer, guard, sums, wrap, divisor, after):
    async def work():
        await asyncio.sleep(0)
        return 1 / divisor

    async def main():
        pending = guard()(lambda euros: wrap(work()))(10)
        assert sums() == (0, 10)
        return await asyncio.gather(pending, return_exceptions=True)

    with payer:
        [result] = asyncio.run(main())
    assert result == 1 if divisor else isinstance(result, ZeroDivisionError)
    assert sums() == after
