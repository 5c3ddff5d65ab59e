"""A tool as its guard knows it. All that can be checked before a call is checked here."""

import functools
import inspect
from collections.abc import Callable, Collection
from inspect import BoundArguments, Parameter
from typing import Any, get_args

from ._bridge import ask
from ._native import Handle, Json

Function = Callable[..., Any]
Exceptions = type[BaseException] | Collection[type[BaseException]]

_BY_NAME = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_VARIABLE = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class Tool:
    def __init__(
        self,
        function: Function,
        action: str,
        mapping: dict[str, object],
        look_up: Function | None,
        exclude: Collection[str],
        release_on: Exceptions,
        final_amount: Function | None,
    ) -> None:
        _check_function(function)
        if final_amount is not None and (not callable(final_amount) or _is_async(final_amount)):
            raise TypeError("final_amount must be a plain function of the tool's result")
        self.function, self.action = function, action
        self.release_on, self.final_amount = _exceptions(release_on), final_amount
        self.is_async = _is_async(function)
        self.signature = inspect.signature(function)
        parameters = self.signature.parameters
        self._keywords = _keywords(self.signature)
        self._is_plain = all(p.kind is Parameter.POSITIONAL_OR_KEYWORD for p in parameters.values())
        self._excluded = _excluded(list(parameters), exclude)
        self._class = _class_name(function, list(parameters))
        self._receiver = next(iter(parameters)) if self._class else None

        request: dict[str, object] = {"op": "mapping"}
        if self._keywords is None or self._keywords in self._excluded:
            request["parameters"] = [
                name for name in parameters if name not in {*self._excluded, self._receiver}
            ]
        self.mapping = Handle(ask(request, Json(mapping))["handle"])
        self.look_up = look_up
        if look_up is not None:
            self._check_look_up(look_up)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> BoundArguments:
        """Every parameter's value, defaults included."""
        parameters = self.signature.parameters
        # `Signature.bind` is the slowest Python in a guard, and most calls give each name once.
        if self._is_plain and len(args) + len(kwargs) == len(parameters):
            values: Any = dict(zip(parameters, args, strict=False)) | kwargs
            if values.keys() == parameters.keys():
                return BoundArguments(self.signature, values)
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return bound

    def checked_parameters(self, bound: BoundArguments) -> dict[str, Any]:
        checked = {
            name: value for name, value in bound.arguments.items() if name not in self._excluded
        }
        # Otherwise a dataclass's method would run on a copy of its object.
        if self._receiver in checked and self._is_receiver(checked[self._receiver]):
            del checked[self._receiver]
        return checked

    def named_twice(self, bound: BoundArguments) -> str | None:
        """A member of `**kwargs` that would hide `*args` or a positional-only parameter."""
        if self._keywords is None or self._keywords in self._excluded:
            return None
        names = bound.arguments.keys() - {self._keywords}
        return min(names & bound.arguments[self._keywords].keys(), default=None)

    def args(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """The call's arguments, in which those of `**kwargs` stand by their own names."""
        if self._keywords not in parameters:
            return parameters
        named = {name: value for name, value in parameters.items() if name != self._keywords}
        return {**parameters[self._keywords], **named}

    def look_up_args(self, bound: BoundArguments, args: dict[str, Any]) -> dict[str, Any]:
        """Those that the look-up names, even if excluded; with `**kwargs`, all the checked ones."""
        known = bound.arguments | args
        named = {name: known[name] for name in self._look_up_names if name in known}
        return args | named if self._look_up_takes_all else named

    def _is_receiver(self, value: object) -> bool:
        """False for a static method's argument that only has the name of one."""
        classes = type(value).__mro__ + (value.__mro__ if isinstance(value, type) else ())
        return any(each.__qualname__ == self._class for each in classes)

    def _check_look_up(self, look_up: Function) -> None:
        if _is_async(look_up) and not self.is_async:
            raise TypeError("facts is an async function, so the tool must be one too")
        signature = inspect.signature(look_up)
        own = self.signature.parameters
        fixed = look_up.keywords.keys() - own if isinstance(look_up, functools.partial) else set()
        parameters = [each for each in signature.parameters.values() if each.name not in fixed]
        self._look_up_names = [each.name for each in parameters if each.kind in _BY_NAME]
        self._look_up_takes_all = _keywords(signature) is not None
        for each in parameters:
            # With a default, a misspelt name would go unnoticed, and the facts would be wrong.
            may_be_keyword = self._keywords is not None and each.default is Parameter.empty
            is_given = each.kind in _BY_NAME and (each.name in own or may_be_keyword)
            if not is_given and each.kind not in _VARIABLE:
                raise TypeError(
                    f"facts takes {each.name!r}, but gets the tool's arguments by their names: "
                    + ", ".join(self.signature.parameters)
                )


def _check_function(function: Function) -> None:
    if isinstance(function, staticmethod | classmethod):
        raise TypeError("put the guard below @staticmethod or @classmethod")
    bodies = (function, inspect.unwrap(function), type(function).__call__)
    if any(inspect.isgeneratorfunction(f) or inspect.isasyncgenfunction(f) for f in bodies):
        raise TypeError(
            "a generator cannot be guarded, as it may run long after its decision, or never end: "
            "return a list, or guard the function that it calls"
        )


def _is_async(function: Function) -> bool:
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


def _keywords(signature: inspect.Signature) -> str | None:
    """The name of the `**kwargs` parameter."""
    parameters = signature.parameters.values()
    return next((each.name for each in parameters if each.kind is Parameter.VAR_KEYWORD), None)


def _excluded(names: list[str], exclude: Collection[str]) -> set[str]:
    excluded = {exclude} if isinstance(exclude, str) else set(exclude)
    if unknown := excluded.difference(names):
        raise TypeError(
            f"exclude names {min(unknown)!r}, but the tool's arguments are: {', '.join(names)}"
        )
    return excluded


def _class_name(function: Function, names: list[str]) -> str | None:
    """The class in whose body this function was written, if it starts with `self` or `cls`."""
    name: str = getattr(function, "__qualname__", "").rpartition(".")[0]
    is_in_class = name and not name.endswith(">") and not inspect.ismethod(function)
    return name if is_in_class and names[:1] in (["self"], ["cls"]) else None


def _exceptions(release_on: Exceptions) -> tuple[type[BaseException], ...]:
    is_many = isinstance(release_on, list | tuple | set | frozenset)
    classes: Any = release_on if is_many else get_args(release_on) or [release_on]
    if not all(isinstance(each, type) and issubclass(each, BaseException) for each in classes):
        raise TypeError("release_on must be an exception class, or a list or tuple of them")
    return tuple(classes)
