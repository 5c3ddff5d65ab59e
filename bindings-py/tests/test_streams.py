"""Guards on generators. Each test runs with a plain one and with an async one."""

import asyncio
import contextlib
import functools
import gc
import inspect
import time

import pytest

import mandat
from mandat import Mandate


class Reader:
    """Reads an async generator as if it were a plain one, each item in a new task."""

    def __init__(self, loop, items):
        self.loop, self.items = loop, items

    def __iter__(self):
        return self

    def __next__(self):
        try:
            return self.loop.run_until_complete(anext(self.items))
        except StopAsyncIteration:
            raise StopIteration from None

    def close(self):
        self.loop.run_until_complete(self.items.aclose())


@pytest.fixture(params=["sync", "async"])
def streaming(request):
    """Puts a guard on a generator function, as it is or made async."""
    loop = asyncio.new_event_loop()

    def streaming(guard, function):
        if request.param == "sync":
            return guard(function)

        @guard
        @functools.wraps(function)
        async def tool(*args, **kwargs):
            with contextlib.closing(function(*args, **kwargs)) as items:
                for item in items:
                    await asyncio.sleep(0)
                    yield item

        return lambda *args, **kwargs: Reader(loop, tool(*args, **kwargs))

    yield streaming
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()


@pytest.fixture
def oblige(activate):
    def oblige(*obligations):
        rule = {"name": "r", "actions": ["pay"], "effect": "oblige"}
        activate(tools={"pay": {"risk": "write"}}, rules=[{**rule, "obligations": obligations}])

    return oblige


def count(euros):
    yield from range(1, 4)


def states(ledger):
    return [each.state for each in ledger.unsettled()]


def test_a_stream_is_decided_at_its_first_item_and_committed_at_its_end(
    streaming, guard, payer, sums
):
    with payer:
        items = streaming(guard(final_amount=lambda last: last), count)(10)
    assert sums() == (0, 0)
    assert next(items) == 1
    assert sums() == (0, 10)
    assert list(items) == [2, 3]
    assert sums() == (3, 0)


def test_a_denied_stream_never_starts(streaming, guard, payer):
    def tool(euros):
        yield pytest.fail("it ran")

    with payer:
        too_dear = streaming(guard(), tool)(101)
    nobodys = streaming(guard(), tool)(1)
    for items, reason in ((too_dear, "BUDGET_EXCEEDED"), (nobodys, "MANDATE_MISSING")):
        with payer, pytest.raises(mandat.Denied) as denied:
            next(items)
        assert denied.value.reason_codes == [reason]


@pytest.mark.parametrize(("given", "left"), [(0, []), (1, ["held"])])
def test_after_an_item_no_failure_means_that_nothing_happened(
    streaming, guard, ledger, payer, sums, given, left
):
    def tool(euros):
        yield from range(given)
        raise KeyError

    with payer, pytest.raises(KeyError):
        list(streaming(guard(release_on=KeyError), tool)(10))
    assert (states(ledger), sums()[0]) == (left, 0)


def test_a_stream_that_is_closed_early_is_held_and_its_tool_ends(streaming, guard, ledger, payer):
    ended_under = []

    def tool(euros):
        try:
            yield 1
        finally:
            ended_under.append(Mandate.current())

    with payer:
        items = streaming(guard(), tool)(10)
    next(items)
    items.close()
    assert (states(ledger), ended_under) == (["held"], [payer])


def test_a_stream_that_is_dropped_is_held(guard, ledger, payer):
    with payer:
        next(guard()(count)(10))
    gc.collect()
    assert states(ledger) == ["held"]


def test_a_stream_that_is_cancelled_is_held(guard, ledger, payer):
    @guard()
    async def tool(euros):
        asyncio.current_task().cancel()
        yield await asyncio.Event().wait()

    with payer, pytest.raises(asyncio.CancelledError):
        asyncio.run(asyncio.wait_for(anext(tool(10)), None))
    assert states(ledger) == ["held"]


def test_obligations_apply_to_each_item(streaming, guard, ledger, payer, oblige):
    def tool(euros):
        yield from ({"iban": "DE1", "n": 1}, {"iban": "DE2", "n": 2}, "DE3", {"n": 4})

    oblige({"type": "redact", "fields": ["iban"]})
    with payer:
        items = streaming(guard(), tool)(10)
    assert [next(items), next(items)] == [{"iban": None, "n": 1}, {"iban": None, "n": 2}]
    with pytest.raises(mandat.ObligationFailed, match="do not repeat") as failed:
        next(items)
    assert (failed.value.obligation, list(items), states(ledger)) == ("redact", [], ["held"])


def test_a_time_limit_is_for_the_whole_stream(streaming, guard, ledger, payer, oblige):
    def endless(euros):
        while True:
            yield time.sleep(0.001)

    oblige({"type": "time_limit", "seconds": 0.1})
    with payer, pytest.raises(mandat.ObligationFailed) as failed:
        list(streaming(guard(), endless)(10))
    assert (failed.value.obligation, states(ledger)) == ("time_limit", ["held"])


def test_a_stream_within_its_time_limit_is_committed(streaming, guard, payer, sums, oblige):
    oblige({"type": "time_limit", "seconds": 60})
    with payer:
        assert list(streaming(guard(), count)(10)) == [1, 2, 3]
    assert sums() == (10, 0)


def test_an_item_that_never_comes_is_given_up_on(guard, ledger, payer, oblige, hang):
    def tool(euros):
        yield hang()

    oblige({"type": "time_limit", "seconds": 0.05})
    with payer, pytest.raises(mandat.ObligationFailed):
        next(guard()(tool)(10))
    assert states(ledger) == ["held"]


def test_the_tool_and_its_reader_share_no_mandate_and_no_attempt(
    streaming, guard, payer, issue, pay
):
    inner, reader = issue(subject="agent:inner"), issue(subject="agent:reader")

    def tool(euros):
        yield Mandate.current(), pay(1)
        with inner, mandat.attempt(idempotency_key="inner"):
            yield Mandate.current(), None
            yield Mandate.current(), None
        yield Mandate.current(), mandat.current_reservation()

    def read(items):
        with reader:
            for holder, _ in items:
                assert Mandate.current() is reader
                pay(1), pay(2)
                with pytest.raises(LookupError):
                    mandat.current_reservation()
                yield holder

    with payer, mandat.attempt(idempotency_key="outer"):
        items = streaming(guard(), tool)(10)
    assert next(items)[0] is payer
    assert list(read(items)) == [inner, inner, payer]
    assert Mandate.current() is None


def test_the_attempt_of_a_generator_with_no_guard_is_its_own(payer, pay):
    def calls():
        with mandat.attempt(idempotency_key="the generator's"):
            yield pay(1)
            yield pay(1)

    items = calls()
    with payer:
        next(items)
        pay(2), pay(3)
        with mandat.attempt(idempotency_key="the caller's"), pytest.raises(mandat.Denied) as denied:
            next(items)
        pay(4), pay(5)
    assert denied.value.reason_codes == ["ALREADY_EXECUTED"]


def test_a_guarded_generator_still_looks_like_one(guard):
    async def ticks(euros):
        yield

    assert inspect.isgeneratorfunction(guard()(count))
    assert inspect.isasyncgenfunction(guard()(ticks))
    assert not inspect.iscoroutinefunction(guard()(ticks))
    assert list(inspect.signature(guard()(count)).parameters) == ["euros"]


def test_a_toolbox_streams_too(ledger, payer, sums):
    async def ticks(args):
        yield args["euros"]

    async def read():
        return [item async for item in toolbox.astream("pay", {"euros": 2}, ticks, payer)]

    toolbox = mandat.Toolbox(ledger, {"pay": {"amount": "{euros}", "currency": "EUR"}})
    assert list(toolbox.stream("pay", {"euros": 1}, dict.values, payer)) == [1]
    assert asyncio.run(read()) == [2]
    assert sums() == (3, 0)
