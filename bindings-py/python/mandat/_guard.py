"""The function that stands in a tool's place."""

import functools
from typing import Any

from . import _async_call, _sync_call
from ._call import Call
from ._context import Scope, current_scope
from ._coroutine import as_coroutine_function
from ._entered import Block, current
from ._session import Session
from ._signature import Function
from ._tool import Tool


def guarded(tool: Tool, ledger: Session) -> Function:
    def call_sync(*args: Any, **kwargs: Any) -> Any:
        return _sync_call.make(Call(ledger, tool, current(), current_scope.get(), args, kwargs))

    def call_async(*args: Any, **kwargs: Any) -> Any:
        # The mandate and the attempt are the caller's, whoever awaits the call.
        return when_awaited(current(), current_scope.get(), args, kwargs)

    @functools.wraps(tool.function)
    async def when_awaited(
        block: Block, scope: Scope, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        return await _async_call.make(Call(ledger, tool, block, scope, args, kwargs))

    guard = functools.wraps(tool.function)(call_async if tool.is_async else call_sync)
    return as_coroutine_function(guard) if tool.is_async else guard
