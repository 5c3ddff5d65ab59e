"""A function that starts its work when it is called, and that frameworks still know to await."""

import functools
import inspect
import sys
from types import FunctionType, MethodType
from typing import Any

from ._signature import Function

if sys.version_info >= (3, 12):

    def as_coroutine_function(function: Function) -> Function:
        return inspect.markcoroutinefunction(function)

else:

    def as_coroutine_function(function: Function) -> Function:
        return _CoroutineFunction(function)

    async def _any_coroutine(*args: Any, **kwargs: Any) -> None: ...

    class _CoroutineFunction:
        """Before 3.12, `inspect` wants a function whose code is a coroutine's: so pose as one."""

        __slots__ = ("__dict__", "__weakref__", "_function")
        __code__ = _any_coroutine.__code__

        def __init__(self, function: Function) -> None:
            self._function = function
            functools.update_wrapper(self, function)
            self.__dict__.update(function.__dict__)

        def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
            return self._function(*args, **kwargs)

        def __get__(self, instance: object, owner: type | None = None) -> Function:
            return self if instance is None else MethodType(self, instance)

        def __getattribute__(self, name: str) -> Any:
            return FunctionType if name == "__class__" else object.__getattribute__(self, name)

        def __getattr__(self, name: str) -> Any:
            return getattr(self._function, name)

        def __reduce__(self) -> str:
            return str(self.__qualname__)

        def __repr__(self) -> str:
            return repr(self._function)
