"""Which mandate is current, above all around generators."""

import asyncio
import contextlib
import contextvars

import pytest

from mandat import Denied, Ledger, Mandate

current = Mandate.current


@pytest.fixture
def ledger(org):
    return Ledger.memory([org])


@pytest.fixture
def a(issue):
    return issue(subject="agent:a")


@pytest.fixture
def b(issue):
    return issue(subject="agent:b")


@contextlib.contextmanager
def managed(mandate):
    with mandate:
        yield


@contextlib.contextmanager
def stacked(mandate):
    with contextlib.ExitStack() as stack:
        stack.enter_context(mandate)
        yield


def steps(block):
    with block:
        while True:
            yield current()


ways = pytest.mark.parametrize("way", [lambda mandate: mandate, managed, stacked])


@ways
def test_mandates_nest(a, b, way):
    with way(a):
        with way(b), way(a):
            assert current() is a
        with way(b):
            assert current() is b
        assert current() is a
    assert current() is None


@ways
def test_a_generators_mandate_is_its_own_wherever_it_is_resumed(a, b, payer, way):
    x, y = steps(way(a)), steps(way(b))
    with payer:
        assert [next(x), next(y), next(x), current()] == [a, b, a, payer]
    assert [current(), next(x), contextvars.Context().run(next, y)] == [None, a, b]
    with a:
        with payer:
            assert next(x) is a
            x.close()
            assert current() is payer
        assert current() is a
    y.close()
    assert current() is None


def test_a_function_that_a_generator_calls_may_enter_another(a, b):
    def inner():
        with b:
            return current()

    def outer():
        with a:
            yield inner(), current()

    assert list(outer()) == [(b, a)]


def test_an_abandoned_stream_leaves_nothing_behind(a, b, guard):
    @guard()
    async def pay(euros): ...

    async def stream():
        with a:
            await asyncio.gather(pay(1), pay(2))
            yield

    async def main():
        with b:
            async for _ in stream():
                break
            await pay(50)
            await asyncio.sleep(0.01)
            await pay(5)
        with pytest.raises(Denied):
            await pay(7)

    asyncio.run(main())
    assert (a.balance().budget.spent, b.balance().budget.spent) == (3, 55)


def test_a_task_that_may_be_a_generators_or_its_callers_is_denied(a, b, pay):
    def enters():
        with a:
            pay(1)

    async def is_denied():
        with pytest.raises(Denied) as raised:
            await asyncio.to_thread(pay, 1)
        assert "generator" in raised.value.__notes__[0]

    async def stream():
        with a:
            await is_denied()
            await asyncio.to_thread(enters)
            yield

    async def main():
        with b:
            async for _ in stream():
                await is_denied()
            await asyncio.to_thread(pay, 2)

    asyncio.run(main())
    assert (a.balance().budget.spent, b.balance().budget.spent) == (1, 2)


def test_a_generator_that_runs_a_loop_lends_nothing_to_older_tasks(a, b):
    async def look():
        return current()

    def drive(loop, older):
        with a:
            yield loop.run_until_complete(look()), loop.run_until_complete(older)

    with contextlib.closing(asyncio.new_event_loop()) as loop:
        with b:
            older = loop.create_task(look())
        assert list(drive(loop, older)) == [(a, None)]


def test_an_async_context_manager_hands_its_mandate_on(a):
    @contextlib.asynccontextmanager
    async def acting():
        with a:
            yield

    async def main():
        async with acting():
            inside = await asyncio.to_thread(current)
        return inside, current()

    assert asyncio.run(main()) == (a, None)


@pytest.fixture
def entered(a):
    with a:
        yield a
    assert current() is None


def test_a_fixture_hands_its_mandate_on(entered):
    assert contextvars.copy_context().run(current) is entered


def test_an_exit_out_of_turn_brings_no_mandate_back(a, b, payer):
    stack = contextlib.ExitStack()
    with payer:
        stack.enter_context(a)
        with b:
            stack.close()
            assert current() is b
            stack.enter_context(a)
        assert current() is payer
    stack.close()
    assert current() is None


def test_a_coroutine_that_is_closed_elsewhere_ends_no_block_there(a, b):
    async def abandoned():
        with a:
            await asyncio.sleep(0)

    coroutine = abandoned()
    contextvars.Context().run(coroutine.send, None)
    with b, a:
        coroutine.close()
        assert current() is a


COLLECTED = """
import gc, mandat

org = mandat.Key.generate()
ledger = mandat.Ledger.memory([org])
a, b = (ledger.issue(org, subject=n, sponsor="me", ttl="1h", actions=["read"]) for n in "ab")

def steps():
    with a:
        yield

for turn in range(5000):
    gc.set_threshold(1 + turn % 97, 1, 1000)
    cycle = [steps()]
    cycle.append(cycle)
    next(cycle[0])
    del cycle
    for _ in range(5):
        with b:
            assert mandat.Mandate.current() is b
    assert mandat.Mandate.current() is None
"""


def test_a_generator_may_be_collected_at_any_moment(run_python):
    done = run_python("-X", "dev", "-c", COLLECTED)
    assert (done.returncode, done.stderr) == (0, "")
