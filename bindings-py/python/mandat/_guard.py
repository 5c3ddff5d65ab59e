"""Guards: the steps of a call in order, so that it is settled however its tool ends."""

import asyncio
import functools
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from inspect import isawaitable
from typing import Any

from ._call import Call
from ._context import Scope, current_scope
from ._coroutine import as_coroutine_function
from ._entered import Block, current
from ._errors import MandatError
from ._native import Handle
from ._tool import Function, Tool

# How long a cancelled or failed call waits to be settled. After that, a worker does it alone.
_GRACE_SECONDS = 1


def guarded(tool: Tool, ledger: Handle, on_disk: bool) -> Function:
    def call_sync(*args: Any, **kwargs: Any) -> Any:
        call = Call(ledger, tool, current(), current_scope.get(), args, kwargs)
        if call.needs_look_up:
            with call.looking_up():
                call.found(call.look_up())
        call.begin()
        try:
            with call.running():
                result = call.run()
            if isawaitable(result):
                rest = _conclude(call, lambda: result, on_disk)
                # A future runs whether or not it is awaited, so its settlement must too.
                return result.get_loop().create_task(rest) if asyncio.isfuture(result) else rest
            cost = call.cost(result)
        except BaseException as error:
            call.fail(error)
            call.raise_if_denied_inside(error)
            raise
        call.commit(result, cost)
        return result

    def call_async(*args: Any, **kwargs: Any) -> Any:
        # The mandate and the attempt are the caller's, whoever awaits the call.
        return when_awaited(current(), current_scope.get(), args, kwargs)

    @functools.wraps(tool.function)
    async def when_awaited(
        block: Block, scope: Scope, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        call = Call(ledger, tool, block, scope, args, kwargs)
        if call.needs_look_up:
            with call.under_its_mandate(), call.looking_up():
                facts = call.look_up()
                call.found(await facts if isawaitable(facts) else facts)
        if on_disk:
            await _begin_in_worker(call)
        else:
            call.begin()
        return await _conclude(call, call.run, on_disk)

    guard = functools.wraps(tool.function)(call_async if tool.is_async else call_sync)
    return as_coroutine_function(guard) if tool.is_async else guard


async def _begin_in_worker(call: Call) -> None:
    beginning = _submit(call.begin)

    def release() -> None:
        wait([beginning])
        call.release()

    try:
        await _outcome(beginning)
    except MandatError:
        raise
    except BaseException as interruption:
        if not beginning.cancel():
            await _clean_up(release, interruption)
        raise


async def _conclude(call: Call, start: Callable[[], Awaitable[Any]], on_disk: bool) -> Any:
    try:
        with call.under_its_mandate(), call.running():
            result = await start()
            while isawaitable(result):
                result = await result
        cost = call.cost(result)
    except BaseException as error:
        if on_disk:
            await _clean_up(functools.partial(call.fail, error), error)
        else:
            call.fail(error)
        call.raise_if_denied_inside(error)
        raise
    if on_disk:
        await _outcome(_submit(functools.partial(call.commit, result, cost)))
    else:
        call.commit(result, cost)
    return result


async def _clean_up(work: Callable[[], None], cause: BaseException) -> None:
    # With no loop to wait on, or no worker at exit, the cause still matters more.
    with suppress(RuntimeError):
        job = _submit(work)
        # A coroutine that is being closed may not wait.
        if not isinstance(cause, GeneratorExit):
            await asyncio.wait([asyncio.wrap_future(job)], timeout=_GRACE_SECONDS)


async def _outcome(job: Future[None]) -> None:
    """Waits for a job, which goes on if the waiter is cancelled."""
    done = asyncio.wrap_future(job)
    # Taking its exception keeps asyncio from logging one that nobody waits for any more.
    done.add_done_callback(lambda _: done.cancelled() or done.exception())
    await asyncio.wait([done])
    job.result()


def _submit(work: Callable[[], None]) -> Future[None]:
    return _workers(os.getpid()).submit(work)


@functools.cache
def _workers(process: int) -> ThreadPoolExecutor:
    """Our own, so that settling never waits behind slow tools; and new ones after a fork."""
    return ThreadPoolExecutor(thread_name_prefix=f"mandat-{process}")
